import { expect, test } from 'vitest'
import { compile } from '../evaluate/selector.ts'
import { bindingsFor, MOST_BINDINGS } from './bindings.ts'

const bind = (text, convertStrings = false) => bindingsFor(compile(text, { convertStrings }))
const all = (headers = {}) => ({ 'x-match': 'all', ...headers })
const list = (count) => `(${Array.from({ length: count }, (_, at) => `'v${at}'`)})`

test.each([
  ["a = 'x' AND vip", [all({ a: 'x', vip: true })]],
  ["a IN ('x', 'y', 'x') AND b = 'z'", [all({ b: 'z', a: 'x' }), all({ b: 'z', a: 'y' })]],
  ["a = 'x' OR 'y' = b", [all({ a: 'x' }), all({ b: 'y' })]],
  ["zone NOT IN ('eu', 'us')", [all({ zone: null })]],
  ["NOT (a = 'x' OR b IS NULL)", [all({ a: null, b: null })]],
  ["a = 'x' AND n * m > 5", [all({ a: 'x', n: null, m: null })]],
  ["a = 'x' AND JMSType = 't'", [all({ a: 'x' })]],
  ["a = 'x' OR JMSPriority > 5", [all()]],
  ['a IS NULL', [all()]],
  ['(a IS NULL) = TRUE', [all()]],
  ['"x-match" = \'any\'', [all()]],
  ['', [all()]],
  ["a = 'x' AND a = 'y'", []],
])('%s', (text, bindings) => {
  expect(bind(text)).toEqual(bindings)
})

test('a number is bound as an integer and as a double, and an x- name is not skipped', () => {
  expect(bind('"x-tier" = 1')).toEqual([
    { 'x-match': 'all-with-x', 'x-tier': { '!': 'long', value: 1 } },
    { 'x-match': 'all-with-x', 'x-tier': { '!': 'double', value: 1 } },
  ])
})

test('with convertStrings, a number or a boolean asks only that the header be there', () => {
  expect(bind("n = 1 AND vip AND a = 'x'", true)).toEqual([all({ n: null, vip: null, a: 'x' })])
})

test('too many alternatives are widened, and the rest is kept', () => {
  expect(bind(`a IN ${list(100_000)} AND b = 'x'`)).toEqual([all({ a: null, b: 'x' })])
  const product = bind(`a IN ${list(20)} AND b IN ${list(3)} AND c IN ${list(30)}`)
  expect(product).toHaveLength(60)
  expect(product[0]).toEqual(all({ a: 'v0', b: 'v0', c: null }))
  const wide = Array.from({ length: 10_000 }, (_, at) => `n${at} = ${at}`)
  expect(bind(wide.join(' OR '))).toEqual([all()])
  expect(bind(wide.join(' AND ')).length).toBeLessThanOrEqual(MOST_BINDINGS)
})
