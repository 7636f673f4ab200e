import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compile, SelectorIndex, selector } from '../index.ts'
import { asNumber } from './operations.ts'
import { checkAnyText, mutatedText } from './test-support/any-text.ts'
import { likeText, message, selectorText } from './test-support/arbitraries.ts'

const seeded = (numRuns) => ({ seed: 20_270_102, numRuns })

test('printing keeps the tree, and every evaluator and the index agree', () => {
  fc.assert(fc.property(selectorText, message, fc.boolean(), checkAnyText), seeded(3000))
})

test('damaged text is a selector or an InvalidSelectorError', () => {
  fc.assert(
    fc.property(mutatedText, message, fc.boolean(), (...input) => void checkAnyText(...input)),
    seeded(3000),
  )
})

test('an index gives what a scan gives, in order, through adds and removes', () => {
  const step = fc.oneof({ weight: 3, arbitrary: fc.tuple(selectorText, fc.boolean()) }, fc.nat())
  fc.assert(
    fc.property(
      fc.array(step, { maxLength: 150, size: 'max' }),
      fc.array(message, { minLength: 3 }),
      (steps, messages) => {
        const index = new SelectorIndex()
        const live = []
        for (const [id, step] of steps.entries()) {
          if (typeof step === 'number') live.splice(step % live.length, 1)[0]?.remove()
          else {
            const selector = compile(step[0], { convertStrings: step[1] })
            live.push({ id, selector, remove: index.add(selector, id) })
          }
          const sample = messages[id % messages.length]
          expect(index.match(sample)).toEqual(
            live.filter((entry) => entry.selector.evaluate(sample)).map((entry) => entry.id),
          )
        }
        expect(index.size).toBe(live.length)
      },
    ),
    seeded(100),
  )
})

test('and, or and not mean what their parts do', () => {
  fc.assert(
    fc.property(selectorText, selectorText, message, (a, b, sample) => {
      const built = compile(a).and(b).not().or(a)
      expect(built.text).toBe(String(compile(`NOT ((${a}) AND (${b})) OR (${a})`)))
      expect(built.matches(sample)).toBe(built.evaluate(sample) === true)
    }),
    seeded(300),
  )
})

test('LIKE agrees with a regular expression over code points', () => {
  const literal = (character) => `\\u{${character.codePointAt(0).toString(16)}}`
  const toAtom = (found, escaped) => (escaped ? literal(escaped) : ({ '%': '.*', _: '.' }[found] ?? literal(found)))
  fc.assert(
    fc.property(likeText, fc.array(likeText, { minLength: 10 }), fc.boolean(), (pattern, values, codegen) => {
      const expected = new RegExp(`^${pattern.replace(/!([%_!])|./gsu, toAtom)}$`, 'su')
      const { matches } = compile(selector`s LIKE ${pattern} ESCAPE '!'`, { codegen })
      for (const s of [...values, pattern]) expect(matches({ properties: { s } })).toBe(expected.test(s))
    }),
    seeded(3000),
  )
})

test('LIKE finds a piece far into a long value', () => {
  fc.assert(
    fc.property(likeText, likeText, fc.constantFrom('x', '😀'), (piece, end, filler) => {
      const { matches } = selector`s LIKE ${`%${piece}%`}`
      const [short, long] = [10, 1200].map((length) => matches({ properties: { s: filler.repeat(length) + end } }))
      expect(long).toBe(short)
    }),
    seeded(2000),
  )
})

test('decimal text converts to the nearest double', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^\d{1,9}\.\d{0,9}$/), (text) => asNumber(text, true) === Number(text)),
    seeded(3000),
  )
})
