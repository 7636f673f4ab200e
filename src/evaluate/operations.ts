/**
 * What the operators mean. Every evaluator calls these, and takes a shortcut only where JavaScript's own operator
 * gives the same answer. `convert` says that an operand was read from a name while `convertStrings` is on.
 */
import { canonical, isLong, isSafe, type Numeric } from '../syntax/numbers.ts'
import type { ArithmeticOperator, ComparisonOperator } from '../syntax/tree.ts'

/** `null` is UNKNOWN. */
export type Truth = boolean | null

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i

function parseNumber(text: string): Numeric | undefined {
  // Up to 15 digits are exact in a double, so one division rounds them correctly.
  let digits = 0
  let scale = 0
  let at = 0
  for (; at < text.length && at < 15; at++) {
    const digit = text.charCodeAt(at) - 48
    if (digit >= 0 && digit <= 9) {
      digits = digits * 10 + digit
      scale *= 10
    } else if (digit === -2 && at && !scale) scale = 1
    else break
  }
  if (at && at === text.length) return scale ? digits / scale : digits
  const value = DECIMAL.test(text) ? Number(text) : NaN
  if (!Number.isFinite(value)) return undefined
  return isSafe(value) || /[.e]/i.test(text) ? value : canonical(BigInt(text))
}

/** The number that a value stands for, if any. */
export function asNumber(value: unknown, convert: boolean): Numeric | undefined {
  if (typeof value === 'string') return convert ? parseNumber(value) : undefined
  return typeof value === 'number' || typeof value === 'bigint' ? value : undefined
}

/** The boolean that a value stands for, if any. */
export function asBoolean(value: unknown, convert: boolean): boolean | undefined {
  if (typeof value === 'boolean') return value
  if (!convert || typeof value !== 'string') return undefined
  if (value === 'true' || value === 'false') return value.length === 4
  return /^(true|false)$/i.test(value) ? value.length === 4 : undefined
}

/** `undefined` is in no range, since it compares false with everything. */
export function within(value: unknown, low: Numeric, high: Numeric, convert: boolean): boolean {
  const number = asNumber(value, convert)
  return number !== undefined && number >= low && number <= high
}

export function compare(
  operator: ComparisonOperator,
  left: unknown,
  right: unknown,
  convertLeft: boolean,
  convertRight: boolean,
): Truth {
  if (typeof left === 'number' && typeof right === 'number') return isOrdered(operator, left, right)
  if (left == null || right == null) return null
  if (operator === '=' || operator === '<>') {
    if (typeof left === 'string' && typeof right === 'string') return (left === right) === (operator === '=')
    if (typeof left === 'boolean' || typeof right === 'boolean') {
      const a = asBoolean(left, convertLeft)
      const b = asBoolean(right, convertRight)
      return a !== undefined && b !== undefined && (a === b) === (operator === '=')
    }
  }
  const a = asNumber(left, convertLeft)
  const b = asNumber(right, convertRight)
  return a !== undefined && b !== undefined && isOrdered(operator, a, b)
}

/** JavaScript orders a bigint against a double exactly. */
function isOrdered(operator: ComparisonOperator, a: Numeric, b: Numeric): boolean {
  if (operator === '<') return a < b
  if (operator === '>') return a > b
  if (operator === '<=') return a <= b
  if (operator === '>=') return a >= b
  return (a >= b && a <= b) === (operator === '=')
}

/** Present, but unlike everything. */
const OTHER = {}

/** Gives a number, NULL or OTHER. A sign is the same as adding to zero or subtracting from it. */
export function calculate(operator: ArithmeticOperator, left: unknown, right: unknown, convert: boolean): unknown {
  if (left == null || right == null) return null
  const a = asNumber(left, convert)
  const b = asNumber(right, convert)
  if (a === undefined || b === undefined) return OTHER
  const x = Number(a)
  const y = Number(b)
  // Adding zero turns -0 into 0.
  if (operator === '/') return x / (y + 0)
  const rounded = operator === '+' ? x + y : operator === '-' ? x - y : x * y
  if ((isSafe(rounded) && isSafe(x) && isSafe(y)) || !isLong(a) || !isLong(b)) return rounded
  const [p, q] = [BigInt(a), BigInt(b)]
  return canonical(operator === '+' ? p + q : operator === '-' ? p - q : p * q)
}

/** AND or OR over operands that are evaluated until one decides. */
export function join<T>(kind: 'and' | 'or', operands: readonly T[], truthOf: (operand: T) => Truth): Truth {
  const deciding = kind === 'or'
  let result: Truth = !deciding
  for (const operand of operands) {
    const truth = truthOf(operand)
    if (truth === deciding) return deciding
    if (truth === null) result = null
  }
  return result
}

export function negate(truth: Truth): Truth {
  return truth === null ? null : !truth
}
