import { expect, test } from 'vitest'
import { compile } from '../index.ts'

test.each([
  ['x-retry-count > 3', 'HYPHENATED_NAME', 0, '"x-retry-count"'],
  ['a AND jmspriority > 3', 'HEADER_CASE', 6, 'JMSPriority'],
  ['color\u200b = 1', 'INVISIBLE_CHARACTER', 0, '\\u{200b}'],
  ["file LIKE '*.pdf'", 'LIKE_STAR', 0, '%'],
  ['grade = A', 'UNQUOTED_STRING', 8, "'A'"],
  ['color <> red', 'UNQUOTED_STRING', 9, "'red'"],
  ["a = 'x' AND b AND a = 'y'", 'NEVER_TRUE', 0, "a = 'x' with a = 'y'"],
  ['b OR (a > 5 AND a < 3)', 'NEVER_TRUE', 6, 'a > 5 AND a < 3'],
  ['a BETWEEN 5 AND 1', 'NEVER_TRUE', 0, 'never'],
  ['a IS NULL AND a > 1', 'NEVER_TRUE', 0, 'never'],
  ["a = 1 AND a = '1'", 'NEVER_TRUE', 0, 'never'],
  ["1 = '1'", 'NEVER_TRUE', 0, 'never'],
  ["a + 1 = 'x'", 'NEVER_TRUE', 0, 'never'],
  ['JMSPriority > 9', 'NEVER_TRUE', 0, 'never'],
  ["JMSPriority = '5'", 'NEVER_TRUE', 0, 'never'],
  ["JMSDeliveryMode = 'persistent'", 'NEVER_TRUE', 0, 'never'],
  ['JMSDeliveryMode = 2', 'NEVER_TRUE', 0, 'never'],
  ['JMSCorrelationID = 123', 'NEVER_TRUE', 0, 'never'],
  ["JMSTimestamp = '2026-01-01'", 'NEVER_TRUE', 0, 'never'],
])('%j draws a warning', (text, code, position, words) => {
  expect(compile(text).warnings).toEqual([
    { code: `SELECTOR_${code}`, position, message: expect.stringContaining(words) },
  ])
})

test.each([
  '',
  'FALSE',
  "shirtType = 'polo' AND JMSPriority > 8 AND male = true",
  'price - discount > 3 AND n-1 > 0',
  '"retry-count" > 3',
  "note LIKE '%*%'",
  'billingCountry <> shippingCountry AND sender = reply_to AND payer = (payee) AND spent > budget',
  "a > 1 AND a <= 2 AND s IN ('x', 'y') AND s <> 'x'",
  'a < 1 OR a > 2 OR a IS NULL',
  "JMSDeliveryMode = 'PERSISTENT' AND JMSTimestamp > 0 AND JMSType IS NOT NULL",
])('%j draws none', (text) => {
  expect(compile(text).warnings).toEqual([])
})

test('convertStrings makes text against a number possible', () => {
  expect(compile("JMSCorrelationID = 123 AND a = 1 AND a = '1'", { convertStrings: true }).warnings).toEqual([])
})

test('a huge selector draws a bounded number', () => {
  expect(compile(`${'a-b > 1 OR '.repeat(1000)}c`).warnings).toHaveLength(20)
})
