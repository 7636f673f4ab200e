import { canonical, isSafe, type Numeric } from './numbers.ts'
import { isPlainName } from './scanner.ts'
import type { Expression } from './tree.ts'

export function printString(value: string): string {
  return `'${value.replaceAll("'", "''")}'`
}

export function printList(values: readonly string[]): string {
  return `(${values.map(printString).join(', ')})`
}

/** Takes a finite value. Whole values within 64 bits come out as plain digits; all others have a point or an exponent. */
export function printNumber(number: Numeric): string {
  const value = canonical(number)
  return typeof value === 'bigint' || isSafe(value) ? `${value}` : value.toExponential()
}

/** In double quotes only where it has to be. */
export function printName(name: string): string {
  return isPlainName(name) ? name : `"${name.replaceAll('"', '""')}"`
}

/** How tightly an expression holds together. */
export const Binding = { or: 0, and: 1, not: 2, predicate: 3, sum: 4, product: 5, sign: 6, primary: 7 } as const

export function bindingOf(node: Expression): number {
  switch (node.kind) {
    case 'or':
    case 'and':
    case 'not':
    case 'sign':
      return Binding[node.kind]
    case 'arithmetic':
      return node.rest[0]?.operator === '+' || node.rest[0]?.operator === '-' ? Binding.sum : Binding.product
    default:
      return 'operand' in node || 'left' in node ? Binding.predicate : Binding.primary
  }
}

/**
 * Standard JMS text that parses to the same tree, in parentheses if the node binds less tightly than `least`.
 * Durable subscriptions derive their stored text from this, so its output must not change.
 */
export function print(node: Expression, least: number = Binding.or): string {
  const binding = bindingOf(node)
  const text = printBare(node, binding + 1)
  return binding < least ? `(${text})` : text
}

function printBare(node: Expression, tighter: number): string {
  const inner = (child: Expression): string => print(child, tighter)
  const not = 'negated' in node && node.negated ? 'NOT ' : ''
  switch (node.kind) {
    case 'name':
      return printName(node.name)
    case 'string':
      return printString(node.value)
    case 'number':
      return printNumber(node.value)
    case 'boolean':
      return node.value ? 'TRUE' : 'FALSE'
    case 'sign':
      return node.operator + inner(node.operand)
    case 'arithmetic':
      return inner(node.first) + node.rest.map((step) => ` ${step.operator} ${inner(step.operand)}`).join('')
    case 'comparison': {
      const right = inner(node.right)
      const looksLikeString = node.right.kind === 'name' && right[0] === '"' && /^(=|<>)$/.test(node.operator)
      return `${inner(node.left)} ${node.operator} ${looksLikeString ? `(${right})` : right}`
    }
    case 'between':
      return `${inner(node.operand)} ${not}BETWEEN ${inner(node.low)} AND ${inner(node.high)}`
    case 'in':
      return `${inner(node.operand)} ${not}IN ${printList(node.values)}`
    case 'like':
      return `${inner(node.operand)} ${not}LIKE ${printString(node.pattern)}${node.escape ? ` ESCAPE ${printString(node.escape)}` : ''}`
    case 'is-null':
      return `${inner(node.operand)} IS ${not}NULL`
    case 'not':
      // Brokers bind NOT tighter than the standard does. With parentheses, both readings agree.
      return `NOT ${print(node.operand, Binding.primary)}`
    default:
      return node.operands.map(inner).join(node.kind === 'and' ? ' AND ' : ' OR ')
  }
}
