import { truthOf } from '../evaluate/interpret.ts'
import type { Numeric } from '../syntax/numbers.ts'
import { type Comparison, type ComparisonOperator, type Expression, namesIn, walk } from '../syntax/tree.ts'
import { and, type Formula, not, or } from './formula.ts'

/** The engine's answer for a condition on one name, given that name's value. */
export const evaluateWith = (node: Expression, convert: boolean): ((value: unknown) => boolean | null) =>
  truthOf(node, { convert, read: () => (value) => value })

/** Doubles are ordered as their bits are, so each has an ordinal. This one is Infinity's. */
const INFINITY = 0x7ffn << 52n

const doubleAt = (ordinal: bigint): number =>
  ordinal < 0 ? -doubleAt(-ordinal) : (new Float64Array(BigInt64Array.of(ordinal).buffer)[0] as number)

/** The neighbours between which `isPast` turns true. */
function bisect(low: bigint, high: bigint, isPast: (at: bigint) => boolean): [bigint, bigint] {
  if (high - low < 2) return [low, high]
  const middle = (low + high) / 2n
  return isPast(middle) ? bisect(low, middle, isPast) : bisect(middle, high, isPast)
}

/** It reads one name, once, and does not divide by it: it only rises, or only falls, as the name's value does. */
function isMonotonic(expression: Expression): boolean {
  let uses = 0
  walk(expression, (node) => {
    if (node.kind === 'name') uses++
    if (node.kind !== 'arithmetic') return
    if (node.rest.some(({ operator, operand }) => operator === '/' && namesIn(operand).length > 0)) uses++
  })
  return uses === 1
}

/**
 * Turns `price * 1.2 > 100` into a bound on `price`, by searching for the value at which the engine's answer changes.
 * The broker then does no arithmetic, so it cannot overflow, round differently or fail on text.
 */
export function solve(
  comparison: Comparison,
  compare: (operator: ComparisonOperator, value: Numeric) => Formula,
): Formula | undefined {
  if (!isMonotonic(comparison)) return undefined

  function bound(operator: ComparisonOperator): Formula | undefined {
    const evaluate = evaluateWith({ ...comparison, operator }, false)
    const rises = evaluate(Infinity)
    if (evaluate(-Infinity) === rises) return undefined
    const isPast = (value: Numeric) => evaluate(value) === rises
    let [last, first] = bisect(-INFINITY, INFINITY, (at) => isPast(doubleAt(at))).map(doubleAt) as [Numeric, Numeric]
    if (last === -Infinity || first === Infinity) return undefined
    // Between two doubles this large there are longs.
    if (Number(first) - Number(last) > 1 && last >= -(2 ** 63) && first <= 2 ** 63) {
      ;[last, first] = bisect(BigInt(last), BigInt(first), isPast)
    }
    const useLast = String(last).length < String(first).length
    return useLast ? compare(rises ? '>' : '<=', last) : compare(rises ? '>=' : '<', first)
  }

  const { operator } = comparison
  if (operator !== '=' && operator !== '<>') return bound(operator)
  const [atLeast, atMost] = [bound('>='), bound('<=')]
  if (atLeast === undefined || atMost === undefined) return undefined
  const equal = and(atLeast, atMost)
  return operator === '=' ? equal : and(or(compare('=', 0), compare('<>', 0)), not(equal))
}
