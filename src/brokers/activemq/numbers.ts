// Numbers in the selector engine that Artemis and Classic share. It compares with Java's `compareTo`, where NaN is the
// greatest number and -0.0 is below 0.0; it reads text as the type of the other operand; and its integers wrap.
import type { Numeric } from '../../syntax/numbers.ts'
import type { ComparisonOperator, Expression, NumberLiteral } from '../../syntax/tree.ts'
import { doubleLiteral, numberLiteral } from '../dialect.ts'
import { all, and, type Formula, not, or } from '../formula.ts'

export const INFINITY = '1E309'

/** A literal that fits an int is an int, whatever its suffix. */
const LONG_ONE = '(4294967297 - 4294967296)'

/** For a subject that is a number or spells one. */
export function compareNumber(subject: string, operator: ComparisonOperator, value: Numeric): Formula {
  const double = Number(value)
  const isLarge = Math.abs(double) >= 2 ** 53 && Math.abs(double) <= 2 ** 63

  function order(sign: '<' | '<=' | '>' | '>='): Formula {
    const isStrict = sign.length === 1
    // A double literal, since '2.5' does not parse as an integer.
    const literal = double === 0 && (sign === '<' || sign === '>=') ? '-0.0' : doubleLiteral(double)
    if (!isLarge) return `${subject} ${sign} ${literal}`
    // No long is this large, and no value lies between it and the largest.
    if (value >= 2 ** 63) {
      return sign === '<' || sign === '>='
        ? compareNumber(subject, sign === '<' ? '<=' : '>', 2n ** 63n - 1n)
        : `${subject} ${sign} ${literal}`
    }
    // Many longs round to this double. A subject that seems to equal two of them is the double itself.
    const long = BigInt(value)
    const nearest = BigInt(double) === long || double === 2 ** 63 ? long + (long < 0 ? 1n : -1n) : BigInt(double)
    const isDouble = and(`${subject} = ${long}`, `${subject} = ${nearest}`)
    const isBelow = sign[0] === '<'
    const doubleHolds = BigInt(double) === long ? !isStrict : double < long === isBelow
    const opposite = `${subject} ${isBelow ? '>' : '<'}${isStrict ? '=' : ''} ${long}`
    const tieHolds = doubleHolds ? or(not(opposite), isDouble) : and(`${subject} ${sign} ${long}`, not(isDouble))
    return or(`${subject} ${sign[0]} ${literal}`, and(`${subject} = ${literal}`, tieHolds))
  }

  if (operator === '<>') return or(order('<'), order('>'))
  if (operator === '=')
    return double === 0 || isLarge ? and(order('>='), order('<=')) : `${subject} = ${doubleLiteral(double)}`
  return and(order(operator), operator[0] === '<' || `${subject} <= ${INFINITY}`)
}

/** For two subjects of which the second is a typed number. Multiplying it sidesteps the engine's gaps between widths. */
export function equalNumbers(subject: string, typed: string): Formula {
  const [double, long] = [`${typed} * 1.0`, `${typed} * ${LONG_ONE}`]
  return and(
    `${typed} <= ${INFINITY}`,
    `${subject} BETWEEN -(0 - ${double}) AND ${double} + 0`,
    or(`${typed} BETWEEN -1 AND 1`, not(`${subject} NOT BETWEEN ${long} AND ${long}`)),
  )
}

/**
 * For operands that are all numbers. Whole numbers are worked as longs, which is exact, unless the same sum in doubles
 * shows that they have wrapped.
 */
export function compareArithmetic(
  left: Expression,
  operator: ComparisonOperator,
  right: Expression,
  spell: (name: string) => string,
): Formula {
  if (operator === '<>') return not(compareArithmetic(left, '=', right, spell))

  // What comes first in a chain sets the type of all of it, and must not be text, which `+` would join.
  // Adding zero turns -0.0 into 0.0.
  function work(node: Expression, one: string, isFirst = true): string {
    if (node.kind === 'sign') return `(0 ${node.operator} ${work(node.operand, one)})`
    if (node.kind === 'arithmetic') {
      const steps = node.rest.map(({ operator, operand }) =>
        operator === '/' && operand.kind !== 'number'
          ? ` / (${work(operand, one)} + 0)`
          : ` ${operator} ${work(operand, one, false)}`,
      )
      return `(${work(node.first, one)}${steps.join('')})`
    }
    const text = node.kind === 'name' ? spell(node.name) : numberLiteral((node as NumberLiteral).value)
    return isFirst ? `(${text} * ${one})` : text
  }

  const sides = [left, right]
  const worked = sides.filter((side) => side.kind !== 'number')
  const longsHold = all(worked.map((side) => `${work(side, LONG_ONE)} - ${work(side, '1.0')} BETWEEN -1E9 AND 1E9`))
  const test = (one: string) =>
    sides
      .map((side) => (side.kind === 'number' ? numberLiteral(side.value) : `${work(side, one)} + 0`))
      .join(` ${operator} `)
  const noNaN = worked.map((side) => `${work(side, '1.0')} <= ${INFINITY}`)
  return or(and(longsHold, test(LONG_ONE)), and(not(longsHold), ...noNaN, test('1.0')))
}
