import { expect, test } from 'vitest'
import { compile, InvalidSelectorError, SelectorIndex } from '../index.ts'

const sequence = (length, make) => Array.from({ length }, (_, at) => make(at))

test.each([0, 10])('beside %i others: order, blanks, repeated values and removing twice', (others) => {
  const index = new SelectorIndex()
  for (let at = 0; at < others; at++) index.add(`other = ${at}`, 'other')
  const remove = index.add("a = 'x' OR a IN ('x', 'x') OR b > 1", 'same')
  index.add('', 'blank')
  index.add(compile("a LIKE 'x%'"), 'same')
  const message = { headers: {}, properties: { a: 'x', b: 2 } }
  expect(index.match(message)).toEqual(['same', 'blank', 'same'])
  remove()
  remove()
  expect(index.match(message)).toEqual(['blank', 'same'])
  expect(index.size).toBe(others + 2)
})

test('an invalid selector adds nothing', () => {
  const index = new SelectorIndex()
  expect(() => index.add('a =', 1)).toThrow(InvalidSelectorError)
  expect(index.size).toBe(0)
})

test.each([
  ['equality', (at) => `id = 'k${at}'`, 'k7'],
  ['a long', (at) => `id = ${2n ** 60n + BigInt(at) * 4096n}`, 2n ** 60n + 7n * 4096n],
  ['a list', (at) => `id IN ('k${at}', 'j${at}')`, 'j7'],
  ['a prefix', (at) => `id LIKE 'k${at}.%.x'`, 'k7.y.x'],
  ['a band', (at) => `id >= ${at} AND id < ${at + 1}`, 7.5],
  ['a lower bound', (at) => `id > ${Math.abs(at - 7)}`, 0.5],
  ['an upper bound', (at) => `id <= ${-Math.abs(at - 7)}`, 0],
])('%s is looked up rather than scanned, even beside a term that all share', (_, make, id) => {
  let reads = 0
  const read = (name) => (message) => {
    reads++
    return message[name]
  }
  const index = new SelectorIndex({ reader: read, properties: () => undefined })
  for (let at = 0; at < 2000; at++) index.add(`type = 'order' AND ${make(at)}`, at)
  expect(index.match({ type: 'order', id })).toEqual([7])
  expect(reads).toBeLessThan(40)
})

test('a long OR whose branches share a key is evaluated once', () => {
  let reads = 0
  const index = new SelectorIndex({ reader: () => () => ++reads && 'x', properties: () => undefined })
  for (const value of 'abcd') index.add('FALSE', value)
  index.add(`(${sequence(500, (at) => `type = 'x' AND id = '${at}'`).join(' OR ')}) AND z IS NOT NULL`, 'long')
  expect(index.match({})).toEqual([])
  expect(reads).toBeLessThan(1100)
})

test.each([1, 50])('many overlapping ranges come back in order, with %i added for each that stays', (step) => {
  const index = new SelectorIndex()
  const bands = sequence(300 * step, (at) => ({ at, low: (at * 7919) % 1000, high: ((at * 7919) % 1000) + (at % 700) }))
  const removers = bands.map(({ at, low, high }) => index.add(`n BETWEEN ${low} AND ${high}`, at))
  for (const [at, remove] of removers.entries()) if (at % step) remove()
  for (const n of [-1, 0, 250, 500.5, 999, 1500]) {
    const expected = bands.filter(({ at, low, high }) => at % step === 0 && low <= n && n <= high)
    expect(index.match({ headers: {}, properties: { n } })).toEqual(expected.map(({ at }) => at))
  }
})

test('a name is no longer read once its last selector has gone', () => {
  const index = new SelectorIndex()
  const removers = sequence(20, (at) => index.add(`a = '${at}' OR a LIKE '${at}%' OR a > ${at}`, at))
  for (const remove of removers) remove()
  const properties = new Proxy({}, { get: () => expect.unreachable() })
  expect(index.match({ headers: {}, properties })).toEqual([])
})
