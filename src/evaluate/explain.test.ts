import { expect, test } from 'vitest'
import { compile } from '../index.ts'

test('reads as a report, with every clause evaluated', () => {
  const message = { headers: {}, properties: { color: 'red', cost: '12', vip: true, Size: 'S' } }
  expect(String(compile("color = 'red' AND (cost > 10 OR NOT vip) AND size IN ('S')").explain(message))).toBe(
    [
      "false    color = 'red' AND (cost > 10 OR NOT vip) AND size IN ('S')",
      "true       color = 'red'  -- color is 'red'",
      'false      cost > 10 OR NOT vip',
      "false        cost > 10  -- cost is the text '12', not a number (convertStrings is off)",
      'false        NOT vip',
      'true           vip  -- vip is true',
      "unknown    size IN ('S')  -- size is absent, but Size is present",
    ].join('\n'),
  )
})

test('is plain data too', () => {
  const inner = { clause: 'a > b', result: false, values: { a: 1, b: 2 }, reason: 'a is 1; b is 2', clauses: [] }
  const explanation = compile('NOT a > b').explain({ headers: {}, properties: { a: 1, b: 2 } })
  expect(explanation).toEqual({ clause: 'NOT a > b', result: true, values: {}, reason: '', clauses: [inner] })
})

test.each([
  ['orderCost > 1', { order_cost: 2 }, 'orderCost is absent, but order_cost is present'],
  ['color IS NOT NULL', { colour: 'red' }, 'color is absent, but colour is present'],
  ['weight > 1', { wieght: 2 }, 'weight is absent, but wieght is present'],
  ['weight > 1', { width: 2 }, 'weight is absent'],
  ['a > 1', { b: 2 }, 'a is absent'],
  ['priority > 1', {}, 'priority is absent, but JMSPriority is present'],
  ["JMSType = 'x'", { JMSType: 'x' }, 'JMSType is absent, but set among the properties'],
  ['retry-count > 1', { 'retry-count': 2 }, 'retry is absent, but "retry-count" is present; count is absent'],
  ["id = '12'", { id: 12 }, 'id is the number 12, not a string'],
  ['n + 1 = 2', { n: 'one' }, "n is the text 'one', not a number"],
  ['vip', { vip: 'true' }, "vip is the text 'true', not a boolean (convertStrings is off)"],
  ["s LIKE 'a%'", { s: Buffer.from('a') }, 's is of a type that selectors cannot compare'],
  ["s = 'a'", { s: `\x1b[2J${'x'.repeat(1000)}` }, `s is '\\u{1b}[2J${'x'.repeat(56)}…'`],
])('%j says why', (text, properties, reason) => {
  expect(compile(text).explain({ headers: { JMSPriority: 4 }, properties }).reason).toBe(reason)
})

test('with convertStrings, text that spells a number is no fault', () => {
  const { reason } = compile('n > 20', { convertStrings: true }).explain({ headers: {}, properties: { n: '12' } })
  expect(reason).toBe("n is '12'")
})
