import type { Between, Comparison, Expression, Junction } from '../syntax/tree.ts'
import { matchesPattern, readPattern } from './like.ts'
import type { Reader } from './message-view.ts'
import { calculate, compare, join, negate, type Truth } from './operations.ts'

/** What an evaluator needs besides the tree. */
export interface Scope<M> {
  convert: boolean
  read(name: string): Reader<M>
}

/** BETWEEN, as the two comparisons that define it. */
export function asComparisons({ negated, operand: left, low, high, start, end }: Between): Junction {
  const operands: Comparison[] = [
    { kind: 'comparison', operator: negated ? '<' : '>=', left, right: low, start, end },
    { kind: 'comparison', operator: negated ? '>' : '<=', left, right: high, start, end },
  ]
  return { kind: negated ? 'or' : 'and', operands, start, end }
}

/** Any condition, in three-valued logic and with no shortcut. */
export function truthOf<M>(node: Expression, scope: Scope<M>): (message: M) => Truth {
  const value = readerFor(node, scope)
  if (node.kind !== 'name') return value as (message: M) => Truth
  const { convert } = scope
  return (message) => compare('=', value(message), true, convert, false)
}

function readerFor<M>(node: Expression, scope: Scope<M>): Reader<M> {
  switch (node.kind) {
    case 'name':
      return scope.read(node.name)
    case 'sign':
    case 'arithmetic': {
      const first = node.kind === 'sign' ? () => 0 : readerFor(node.first, scope)
      const rest = node.kind === 'sign' ? [node] : node.rest
      const steps = rest.map(({ operator, operand }) => ({ operator, operand: readerFor(operand, scope) }))
      return (message) => {
        let value = first(message)
        for (const step of steps) value = calculate(step.operator, value, step.operand(message), scope.convert)
        return value
      }
    }
    case 'comparison': {
      const { operator } = node
      const left = readerFor(node.left, scope)
      const right = readerFor(node.right, scope)
      const convertLeft = scope.convert && node.left.kind === 'name'
      const convertRight = scope.convert && node.right.kind === 'name'
      return (message) => compare(operator, left(message), right(message), convertLeft, convertRight)
    }
    case 'between':
      return readerFor(asComparisons(node), scope)
    case 'in':
    case 'like':
    case 'is-null': {
      const { negated, kind } = node
      const read = scope.read(node.operand.name)
      if (kind === 'is-null') return (message) => (read(message) == null) !== negated
      const test = kind === 'in' ? new Set(node.values) : readPattern(node)
      return (message) => {
        const value = read(message)
        if (typeof value !== 'string') return value == null ? null : false
        return (test instanceof Set ? test.has(value) : matchesPattern(test, value)) !== negated
      }
    }
    case 'not': {
      const operand = truthOf(node.operand, scope)
      return (message) => negate(operand(message))
    }
    case 'and':
    case 'or': {
      const { kind } = node
      const operands = node.operands.map((operand) => truthOf(operand, scope))
      return (message) => join(kind, operands, (operand) => operand(message))
    }
    default: {
      const { value } = node
      return () => value
    }
  }
}
