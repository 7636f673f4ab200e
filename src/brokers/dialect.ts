import type { Numeric } from '../syntax/numbers.ts'
import { printString } from '../syntax/printer.ts'
import type { ComparisonOperator, Expression } from '../syntax/tree.ts'
import type { Formula } from './formula.ts'

/** The runs of a LIKE pattern between its `%`s. Each holds code points, and -1 for a `_`. */
export type Pattern = readonly (readonly number[])[]

/**
 * The tests on one name that every selector is reduced to. Where the name has a value, of whatever type, a test is true
 * or false just as in the engine, and it never throws in the broker. `isIn` alone may be unknown for what is not text.
 * A method throws `Inexact` for what the broker cannot do.
 */
export interface Dialect {
  isNull(name: string, wanted: boolean): Formula
  isText(name: string): Formula
  isIn(name: string, values: readonly string[]): Formula
  isLike(name: string, pattern: Pattern): Formula
  isBoolean(name: string, value: boolean): Formula
  compare(name: string, operator: ComparisonOperator, value: Numeric): Formula
  /** Any other comparison: several names, or a name in a divisor. */
  relate?(left: Expression, operator: ComparisonOperator, right: Expression): Formula
  /** The share of the broker's limit on a selector that this text takes. */
  size(text: string): number
}

export class Inexact {
  /** Finishes the sentence "The broker cannot run this clause exactly:". */
  readonly why: string
  /** True at least wherever the test is. */
  readonly superset: Formula

  constructor(why: string, superset: Formula = true) {
    this.why = why
    this.superset = superset
  }
}

export function refuse(why: string, superset?: Formula): never {
  throw new Inexact(why, superset)
}

export const isNumberHeader = (name: string): boolean => name === 'JMSPriority' || name === 'JMSTimestamp'

/** NUL would end a STOMP frame, and UTF-8 has no form for half a surrogate pair. */
export const stringLiteral = (text: string): string =>
  /[\0\p{Cs}]/u.test(text) ? refuse('its text cannot be sent in a frame') : printString(text)

/** `1.0E21`: with a point and an upper-case E, which every dialect reads as a double. */
export const doubleLiteral = (value: number): string =>
  String(value)
    .replace(/^-?\d+(?=e|$)/, '$&.0')
    .replace('e', 'E')

export const numberLiteral = (value: Numeric): string =>
  typeof value === 'bigint' || Number.isSafeInteger(value) ? String(value) : doubleLiteral(value)

/** Joins a run's characters, each as `spell` gives it, with `wildcard` for each `_`. */
export const spellRun = (run: readonly number[], wildcard: string, spell: (char: string) => string): string =>
  run.map((point) => (point < 0 ? wildcard : spell(String.fromCodePoint(point)))).join('')

/** The escape character is named only if it is used. */
export function like(subject: string, pattern: Pattern, mark = '!'): string {
  const spell = (escaped: string) =>
    pattern.map((run) => spellRun(run, '_', (char) => (escaped.includes(char) ? mark + char : char))).join('%')
  const needsEscape = mark !== '!' || spell('%_') !== spell('')
  return `${subject} LIKE ${stringLiteral(spell(needsEscape ? `%_${mark}` : ''))}${needsEscape ? ` ESCAPE '${mark}'` : ''}`
}

export const pointsOf = (text: string): number[] => [...text].map((char) => char.codePointAt(0) as number)

export const inList = (subject: string, literals: readonly string[]): string => `${subject} IN (${literals.join(', ')})`
