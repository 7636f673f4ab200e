import { asComparisons } from '../evaluate/interpret.ts'
import { readPattern } from '../evaluate/like.ts'
import type { Selector } from '../evaluate/selector.ts'
import { oneLine, printable } from '../syntax/printable.ts'
import { type Expression, MIRRORED, namesIn } from '../syntax/tree.ts'
import type { Translation } from './broker.ts'
import { type Dialect, Inexact, isNumberHeader, refuse } from './dialect.ts'
import { all, and, any, asOneTerm, type Formula, not, render } from './formula.ts'
import { evaluateWith, solve } from './solve.ts'

/** Parentheses nested much deeper could overflow the stack of a broker's parser. */
const DEEPEST = 128
const DELIVERY_MODES = ['PERSISTENT', 'NON_PERSISTENT']

interface Gap {
  clause: Expression
  why: string
}

/**
 * Translates "this node is TRUE" and "this node is FALSE" apart, so that no broker's treatment of NULL or of unlike types
 * ever passes through a NOT. A clause that cannot be exact is widened, and noted in `gaps`.
 */
function translateTree(tree: Expression, convertStrings: boolean, dialect: Dialect, gaps: Gap[]): Formula {
  function when(node: Expression, outcome: boolean, depth: number): Formula {
    try {
      if (depth > DEEPEST) refuse('it is nested too deeply')
      switch (node.kind) {
        case 'not':
          return when(node.operand, !outcome, depth)
        case 'and':
        case 'or': {
          const terms = node.operands.map((operand) => when(operand, outcome, depth + 1))
          return (node.kind === 'and') === outcome ? all(terms) : any(terms)
        }
        case 'between':
          return when(asComparisons(node), outcome, depth)
        case 'comparison': {
          const [literal, other] = node.left.kind === 'boolean' ? [node.left, node.right] : [node.right, node.left]
          if (literal.kind === 'boolean' && other.kind !== 'name') {
            return when(other, (literal.value === (node.operator === '=')) === outcome, depth)
          }
        }
      }
      return leaf(node, outcome)
    } catch (error) {
      if (!(error instanceof Inexact)) throw error
      gaps.push({ clause: node, why: error.why })
      return outcome && !isNegated(node) ? error.superset : true
    }
  }

  function leaf(node: Expression, outcome: boolean): Formula {
    const names = namesIn(node)
    const [name] = names
    if (!name) return evaluateWith(node, convertStrings)(undefined) === outcome
    if (name === 'JMSDeliveryMode' && names.length === 1) {
      const modes = DELIVERY_MODES.filter((mode) => evaluateWith(node, convertStrings)(mode) === outcome)
      return modes.length === 1 ? dialect.isIn(name, modes) : modes.length > 0
    }
    const isNull = (each: string, wanted: boolean) => (isNumberHeader(each) ? !wanted : dialect.isNull(each, wanted))
    if (node.kind === 'is-null') return isNull(name, node.negated !== outcome)
    return outcome
      ? holds(node, name)
      : all([...names.map((each) => isNull(each, false)), not(holds(node, name, true))])
  }

  /** With `twoValued`, the result is never unknown while the names have values, so it may be negated. */
  function holds(node: Expression, name: string, twoValued = false): Formula {
    const onText = (negated: boolean, test: () => Formula): Formula =>
      !isNumberHeader(name) &&
      (negated || twoValued ? and(dialect.isText(name), negated ? not(test()) : test()) : test())
    const isBoolean = (value: boolean) => !isNumberHeader(name) && dialect.isBoolean(name, value)

    if (node.kind === 'in') return onText(node.negated, () => dialect.isIn(name, node.values))
    if (node.kind === 'like')
      return onText(node.negated, () =>
        dialect.isLike(
          name,
          readPattern(node).map((piece) => piece.points),
        ),
      )
    if (node.kind !== 'comparison') return isBoolean(true)

    const swap = namesIn(node.left).length === 0
    const [left, right] = swap ? [node.right, node.left] : [node.left, node.right]
    const operator = swap ? MIRRORED[node.operator] : node.operator
    if (isCondition(left) || isCondition(right))
      refuse('it compares a condition with something other than TRUE or FALSE')
    if (right.kind === 'string') {
      return left.kind === 'name' && onText(operator === '<>', () => dialect.isIn(name, [right.value]))
    }
    if (right.kind === 'boolean') return isBoolean(right.value === (operator === '='))
    if (left.kind === 'name' && right.kind === 'number') return dialect.compare(name, operator, right.value)
    return (
      solve({ ...node, left, operator, right }, (bound, value) => dialect.compare(name, bound, value)) ??
      dialect.relate?.(left, operator, right) ??
      refuse('only a single name can be compared, and only with a constant')
    )
  }

  return when(tree, true, 0)
}

const isCondition = (node: Expression): boolean => !/name|string|number|boolean|sign|arithmetic/.test(node.kind)

/** The superset of a test says nothing about its opposite. */
const isNegated = (node: Expression): boolean =>
  node.kind === 'comparison' ? node.operator === '<>' : 'negated' in node && node.negated

/** As much of the selector as the dialect can run and has room for. */
export function translate(selector: Selector, broker: string, dialect: Dialect): Translation {
  const { tree, convertStrings } = selector
  const gaps: Gap[] = []
  let room = 1
  const clauses = tree.kind === 'and' ? tree.operands : [tree]
  const terms = clauses.map((clause) => translateTree(clause, convertStrings, dialect, gaps))
  let formula = all(terms)
  if (dialect.size(render(asOneTerm(formula))) > 1) {
    formula = all(
      clauses.map((clause, at) => {
        const size = dialect.size(`((${render(terms[at] as Formula)})) AND `)
        if (size > room) {
          gaps.push({ clause, why: 'the selector would be too long' })
          return true
        }
        room -= size
        return terms[at] as Formula
      }),
    )
  }
  const exact = gaps.length === 0
  const reason = exact ? `${broker} runs the whole selector` : `${broker} cannot run ${describe(selector, gaps)}`
  // A broker appends its own AND to the text for a no-local subscription.
  return formula === true && !exact ? { exact, reason } : { text: render(asOneTerm(formula)), exact, reason }
}

function describe(selector: Selector, gaps: readonly Gap[]): string {
  const distinct = [...new Map(gaps.map((gap) => [gap.clause.start, gap])).values()]
  const named = distinct.slice(0, 3).map(({ clause, why }) => `${clauseOf(selector, clause)}: ${printable(why, 150)}`)
  return named.join('; nor ') + (distinct.length > 3 ? `; nor ${distinct.length - 3} more clauses` : '')
}

/** A clause as the user typed it, for a message. */
export function clauseOf(selector: Selector, { start, end }: Expression): string {
  return `\`${oneLine(selector.text.slice(start, end), 100)}\``
}
