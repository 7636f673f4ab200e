import assert from 'node:assert/strict'
import fc from 'fast-check'
import { compile, InvalidSelectorError, type JmsMessage, type Selector, SelectorIndex } from '../../index.ts'
import type { Expression } from '../../syntax/tree.ts'
import { selectorText } from './arbitraries.ts'
import { corpus } from './corpus.ts'

/** Anything that could steer a terminal, but for the line breaks of a report. */
const RAW_CONTROL = /(?!\n)[\p{Cc}\p{Cf}\p{Cs}]/u

function withoutSpans(tree: Expression): string {
  return JSON.stringify(tree, (key, value) => {
    if (key === 'start' || key === 'end') return undefined
    return typeof value === 'bigint' ? `${value}n` : value
  })
}

const seed = fc.oneof(selectorText, fc.constantFrom(...corpus.map((entry) => entry.selector)))
const insertion = fc.oneof(
  fc.constantFrom(
    ...`'"()-+*/.,=<>!&|%_\\ \n\x1b\ufeff\u200b\u00a0‘“019xeLf`,
    ' NOT ',
    ' AND ',
    ' OR ',
    'NULL',
    '&gt;',
    '$&',
  ),
  fc.string({ unit: 'binary', maxLength: 2 }),
  seed.map((text) => ` ${text.slice(0, 40)} `),
)

/** A selector with a few stretches cut out or put in. */
export const mutatedText = fc
  .tuple(seed, fc.array(fc.tuple(fc.nat(500), fc.nat(2), insertion), { maxLength: 3 }))
  .map(([original, edits]) =>
    edits.reduce((text, [place, cut, added]) => {
      const at = place % (text.length + 1)
      return text.slice(0, at) + added + text.slice(at + cut)
    }, original),
  )

/** Asserts what must hold for any text at all, and says whether it was a valid selector. */
export function checkAnyText(text: string, message: JmsMessage, convertStrings: boolean): boolean {
  let selector: Selector
  try {
    selector = compile(text, { convertStrings })
  } catch (error) {
    if (!(error instanceof InvalidSelectorError)) throw error
    assert.ok(error.position >= 0 && error.position <= text.length)
    assert.ok(error.message.length < 5000)
    assert.doesNotMatch(error.message, RAW_CONTROL)
    return false
  }
  assert.equal(withoutSpans(compile(String(selector)).tree), withoutSpans(selector.tree))

  const truth = selector.evaluate(message)
  for (const codegen of [true, false]) {
    assert.equal(compile(selector, { codegen }).matches(message), truth === true)
    assert.equal(compile(selector.not(), { codegen }).matches(message), truth === false)
  }
  const index = new SelectorIndex<number>()
  for (let copy = 0; copy < 5; copy++) index.add(selector, copy)
  assert.deepEqual(index.match(message), truth ? [0, 1, 2, 3, 4] : [])

  const explanation = selector.explain(message)
  assert.equal(explanation.result, truth)
  assert.doesNotMatch(`${explanation}${selector.warnings.map((warning) => warning.message)}`, RAW_CONTROL)
  return true
}
