import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compile, identifier, like, selector } from '../index.ts'

const refusal = expect.objectContaining({ code: 'SELECTOR_VALUE' })
const awkward = fc.string({ unit: fc.constantFrom(...'\'"%_!\\()- a\n', ' OR ', 'TRUE') })

test('every kind of value becomes its literal', () => {
  const built = selector`a = ${"it's"} AND b IN ${['S', 'M']} AND c > ${new Date(5)} AND d = ${true} AND e -${-1.5} = ${2n ** 62n}`
  expect(built.text).toBe("a = 'it''s' AND b IN ('S', 'M') AND c > 5 AND d = TRUE AND e - -1.5 = 4611686018427387904")
})

test('a selector keeps its precedence and its options', () => {
  const built = selector`${compile('a > 1 OR b', { convertStrings: true })} AND c AND ${compile('')}`
  expect(built.text).toBe('(a > 1 OR b) AND c AND TRUE')
  expect(built.convertStrings).toBe(true)
})

test('a value does not fuse with its neighbour', () => {
  expect(() => selector`a = 1${2}`).toThrow(/Expected an operator/)
  expect(() => selector`a = ${'x'}${'y'}`).toThrow(/Expected an operator/)
})

test.each([
  [null],
  [undefined],
  [NaN],
  [Infinity],
  [2n ** 63n],
  [new Date(NaN)],
  [[]],
  [[1]],
  [[['a']]],
  [{}],
  [Symbol()],
])('%o has no literal', (value) => expect(() => selector`a = ${value}`).toThrow(refusal))

test('a value inside quotes is refused, since it would end them', () => {
  const input = ' OR TRUE OR a = '
  expect(() => selector`a = '${input}'`).toThrow(refusal)
  expect(() => selector`a = '"' AND b LIKE 'it''s %${input}%'`).toThrow(refusal)
  expect(() => selector`"${input}" = 1`).toThrow(refusal)
})

test('text that was joined beforehand is refused', () => {
  expect(() => selector("a = 'x'")).toThrow(/template tag/)
})

test('any string, name or finite number matches itself and nothing else', () => {
  const value = fc.oneof(awkward, fc.double({ noNaN: true, noDefaultInfinity: true }))
  fc.assert(
    fc.property(awkward, value, value, (suffix, wanted, other) => {
      const name = `n${suffix}`
      const { matches } = selector`${identifier(name)} = ${wanted}`
      expect(matches({ properties: { [name]: wanted } })).toBe(true)
      expect(matches({ properties: { [name]: other } })).toBe(other === wanted)
    }),
    { seed: 1, numRuns: 500 },
  )
})

test("inside like, a user's text has no wildcards", () => {
  fc.assert(
    fc.property(awkward, awkward, (input, other) => {
      const { matches } = selector`s LIKE ${like`!%${input}%`}`
      expect(matches({ properties: { s: `!${other}${input}` } })).toBe(true)
      expect(matches({ properties: { s: `!${other}` } })).toBe(other.includes(input))
    }),
    { seed: 1, numRuns: 500 },
  )
})
