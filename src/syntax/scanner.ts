import type { InvalidSelectorCode } from './error.ts'
import { canonical, isSafe, type Numeric, TWO_TO_63 } from './numbers.ts'
import { printable } from './printable.ts'

/** Why a text is no selector. It never leaves this layer: `parse` turns it into an `InvalidSelectorError`. */
export class Fault {
  readonly code: InvalidSelectorCode
  readonly problem: string
  /** The position of the fault, then earlier places where the mistake behind it may start. */
  readonly places: [number, ...number[]]

  constructor(code: InvalidSelectorCode, problem: string, places: [number, ...number[]]) {
    this.code = code
    this.problem = problem
    this.places = places
  }
}

// Without the `u` flag, `i` folds ASCII alone, as the language wants.
const KEYWORD = /^(NOT|AND|OR|BETWEEN|LIKE|ESCAPE|IN|IS|NULL|TRUE|FALSE)$/i
// biome-ignore lint/suspicious/noControlCharactersInRegex: Java lets these stand in a name
const NAME = /[\p{L}\p{Nl}\p{Sc}\p{Pc}][\p{L}\p{Nl}\p{Sc}\p{Pc}\p{Nd}\p{Mn}\p{Mc}\p{Cf}\0-\x08\x0e-\x1b\x7f-\x9f]*/uy
// Spares most programs the milliseconds that compiling NAME takes.
const ASCII_NAME = /[a-z_$][\w$]*(?![^\t\n\f\r -#%-/:-@])/iy
const NUMBER = /0x[\da-f]+l?|\d+l|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?[df]?/iy
const OPERATOR = /<[>=]?|>=?|=(?!=)|-(?!-)|\/(?![*/])|[+*(),]/y

/** Whether a name can be written without quotes. */
export function isPlainName(name: string): boolean {
  return (endOf(ASCII_NAME, name, 0) || endOf(NAME, name, 0)) === name.length && !KEYWORD.test(name)
}

/** Where a match that starts at `start` ends, or 0. */
function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start
  return pattern.test(text) ? pattern.lastIndex : 0
}

/** Reads a text one token at a time. */
export class Scanner {
  readonly text: string
  /** `name`, `string`, `number`, `end`, an operator, or a keyword in upper case. */
  token = ''
  /** The name or the string, without its quotes, or the digits. */
  value = ''
  start = 0
  end = 0
  previousStart = 0
  previousEnd = 0
  clauseStart = 0

  constructor(text: string) {
    this.text = text
  }

  fail(code: InvalidSelectorCode, problem: string, position = this.start): never {
    throw new Fault(code, problem, [position, this.previousStart, this.clauseStart])
  }

  advance(): void {
    const { text } = this
    let start = this.end
    let code = 0
    this.previousStart = this.start
    this.previousEnd = start
    for (; start < text.length; start++) {
      code = text.charCodeAt(start)
      if (code !== 32 && (code < 9 || code > 13 || code === 11)) break
    }
    this.start = this.end = start
    if (start === text.length) this.token = 'end'
    else if (code === 39) this.#quoted("'", 'string')
    else if (code === 34) this.#quoted('"', 'name')
    else if (code > 35 && code < 63 && code !== 36 && this.#take(code > 47 && code < 58 ? NUMBER : OPERATOR)) {
      this.token = code > 47 && code < 58 ? 'number' : this.value
    } else if (this.#take(ASCII_NAME) || this.#take(NAME)) {
      this.token = KEYWORD.test(this.value) ? this.value.toUpperCase() : 'name'
    } else if (this.#take(NUMBER)) this.token = 'number'
    else if (code === 45 || code === 47) this.fail('SELECTOR_COMMENT', 'Selectors have no comments')
    else {
      const found = code === 0xfeff ? 'byte-order mark' : printable(String.fromCodePoint(text.codePointAt(start) ?? 0))
      this.fail('SELECTOR_CHARACTER', `Unexpected ${code === 61 ? '==' : found}`)
    }
  }

  /** The value of the number token. 2^63 is let through after a minus sign. */
  number(afterMinus: boolean): Numeric {
    let digits = this.value
    let value: Numeric = Number(digits)
    if (isSafe(value) && `${value}` === digits) return value
    if (/^0x|^\d+l?$/i.test(digits)) {
      digits = digits.replace(/l$/i, '').replace(/^0(?=\d)/, '0o')
      value = Number(digits)
      if (!isSafe(value) && value <= TWO_TO_63) value = BigInt(digits)
      if (value < TWO_TO_63 || (afterMinus && value <= TWO_TO_63)) return value
    } else {
      value = Number.parseFloat(digits)
      if (/f$/i.test(digits)) value = Math.fround(value)
      if (value < Infinity) return canonical(value)
    }
    return this.fail('SELECTOR_NUMBER', Number.isNaN(value) ? 'A leading 0 means octal' : 'Number out of range')
  }

  #take(pattern: RegExp): boolean {
    const end = endOf(pattern, this.text, this.start)
    if (end) {
      this.end = end
      this.value = this.text.slice(this.start, end)
    }
    return end > 0
  }

  #quoted(quote: string, token: string): void {
    const { text, start } = this
    let close = text.indexOf(quote, start + 1)
    const first = close
    while (close > 0 && text.startsWith(quote, close + 1)) close = text.indexOf(quote, close + 2)
    if (close < 0) this.fail('SELECTOR_UNCLOSED_QUOTE', 'Unclosed quote')
    const inner = text.slice(start + 1, close)
    if (!inner && token === 'name') this.fail('SELECTOR_QUOTED_NAME', 'A name cannot be empty')
    this.token = token
    this.value = close === first ? inner : inner.replaceAll(quote + quote, quote)
    this.end = close + 1
  }
}
