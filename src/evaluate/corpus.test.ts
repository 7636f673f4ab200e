import { describe, expect, test } from 'vitest'
import { compile, InvalidSelectorError, SelectorIndex } from '../index.ts'
import { corpus } from './test-support/corpus.ts'

const TRUTH = { true: true, false: false, unknown: null }

describe.each([true, false])('the conformance corpus with codegen %s', (codegen) => {
  test.each(corpus)('$id', ({ selector, convertStrings, message, expect: label }) => {
    const options = { convertStrings, codegen }
    if (label === 'syntax-error') return expect(() => compile(selector, options)).toThrow(InvalidSelectorError)
    const truth = TRUTH[label]
    const compiled = compile(selector, options)
    expect(compiled.evaluate(message)).toBe(truth)
    expect(compiled.matches(message)).toBe(truth === true)
    expect(compiled.not().matches(message)).toBe(truth === false)
    expect(compiled.explain(message).result).toBe(truth)
    expect(compile(String(compiled), options).evaluate(message)).toBe(truth)

    const index = new SelectorIndex()
    for (let copy = 0; copy < 6; copy++) index.add(compiled, copy)
    expect(index.match(message)).toEqual(truth ? [0, 1, 2, 3, 4, 5] : [])
  })
})
