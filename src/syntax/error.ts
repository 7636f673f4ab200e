import { oneLine } from './printable.ts'

export type InvalidSelectorCode =
  | 'SELECTOR_SYNTAX'
  | 'SELECTOR_CHARACTER'
  | 'SELECTOR_UNCLOSED_QUOTE'
  | 'SELECTOR_COMMENT'
  | 'SELECTOR_NUMBER'
  | 'SELECTOR_TYPE'
  | 'SELECTOR_ESCAPE'
  | 'SELECTOR_QUOTED_NAME'
  | 'SELECTOR_VALUE'
  | 'SELECTOR_TOO_LONG'
  | 'SELECTOR_TOO_DEEP'

const BRAND = Symbol.for('jms-selector.InvalidSelectorError')
const CONTEXT = 60

/** What leads up to a position, and what follows it. */
function excerpt(text: string, position: number): [before: string, after: string] {
  const start = Math.max(0, position - CONTEXT)
  return [(start ? '…' : '') + oneLine(text.slice(start, position)), oneLine(text.slice(position))]
}

/** A selector that cannot be compiled. The message shows the text with a caret under the cause. */
export class InvalidSelectorError extends Error {
  override readonly name = 'InvalidSelectorError'
  declare readonly code: InvalidSelectorCode
  /** An offset into the selector's text, in UTF-16 code units. */
  declare readonly position: number
  /** For a common mistake: what to do, followed by the corrected text. */
  declare readonly hint: string | undefined

  /** @internal */
  constructor(
    code: InvalidSelectorCode,
    problem: string,
    text: string,
    position: number,
    advice?: string,
    corrected?: string,
  ) {
    const [before, after] = excerpt(text, position)
    const hint =
      corrected === undefined
        ? advice
        : `${advice}: ${corrected.length > 200 ? excerpt(corrected, position).join('') : oneLine(corrected, 200).trim()}`
    const caret = `${' '.repeat(before.length)}^`
    super(`${problem} at position ${position}\n  ${before}${after}\n  ${caret}${hint ? `\n${hint}` : ''}`)
    Object.assign(this, { code, position, hint })
  }

  /** @internal */
  get [BRAND](): true {
    return true
  }

  /** Holds for errors from the ES module and the CommonJS copy of the library alike. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return BRAND in Object(value)
  }
}
