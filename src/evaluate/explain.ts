import { oneLine, printable } from '../syntax/printable.ts'
import { printName } from '../syntax/printer.ts'
import { children, type Expression, isHeaderName, namesIn, typeOf } from '../syntax/tree.ts'
import { type Scope, truthOf } from './interpret.ts'
import type { JmsMessage } from './jms-message.ts'
import { asBoolean, asNumber, join, negate, type Truth } from './operations.ts'

/** How a selector, or one of its clauses, came out on a message. `String()` of it is a report for people. */
export interface Explanation {
  /** The clause as it was written. */
  clause: string
  /** `null` is UNKNOWN. Only `true` matches. */
  result: boolean | null
  /** What the clause read, by name. Empty for AND, OR and NOT. */
  values: Record<string, unknown>
  /** Those values in words, with what kept each from matching. Empty for AND, OR and NOT. */
  reason: string
  /** The operands of AND, OR or NOT, each one evaluated. */
  clauses: Explanation[]
  toString(): string
}

export function explain(text: string, tree: Expression, scope: Scope<JmsMessage>, message: JmsMessage): Explanation {
  const present = Object.entries({ ...message.headers, ...message.properties }).filter(([, value]) => value != null)

  function describe(name: string, value: unknown, wanted: string): string {
    const shown = printable(printName(name))
    if (value == null) {
      const [near] = present.find(([other]) => isNear(name, other)) ?? []
      if (near === undefined) return `${shown} is absent`
      if (near !== name) return `${shown} is absent, but ${printable(printName(near))} is present`
      return `${shown} is absent, but set among the ${isHeaderName(name) ? 'properties' : 'headers'}`
    }
    const type = typeof value === 'bigint' ? 'number' : typeof value
    if (!/string|number|boolean/.test(type)) return `${shown} is of a type that selectors cannot compare`
    const literal = typeof value === 'string' ? `'${printable(value)}'` : printable(`${value}`)
    const convert = wanted === 'number' ? asNumber : asBoolean
    if (wanted === type || wanted === 'name' || (wanted !== 'string' && convert(value, scope.convert) !== undefined)) {
      return `${shown} is ${literal}`
    }
    const cure = wanted !== 'string' && convert(value, true) !== undefined ? ' (convertStrings is off)' : ''
    return `${shown} is the ${type === 'string' ? 'text' : type} ${literal}, not a ${wanted}${cure}`
  }

  function visit(node: Expression): Explanation {
    const { kind } = node
    const isLogic = kind === 'and' || kind === 'or' || kind === 'not'
    const clauses = isLogic ? children(node).map(visit) : []
    const values = isLogic ? [] : namesIn(node).map((name) => [name, scope.read(name)(message)] as const)
    let result: Truth
    if (isLogic) result = join(kind === 'or' ? kind : 'and', clauses, (clause) => clause.result)
    else result = truthOf(node, scope)(message)
    const explanation = {
      clause: text.slice(node.start, node.end),
      result: kind === 'not' ? negate(result) : result,
      values: Object.fromEntries(values),
      reason: values.map(([name, value]) => describe(name, value, wantedType(node))).join('; '),
      clauses,
    }
    return Object.defineProperty(explanation, 'toString', { value: () => report(explanation, '') })
  }
  return visit(tree)
}

function report({ result, clause, reason, clauses }: Explanation, indent: string): string {
  const line = `${`${result ?? 'unknown'}`.padEnd(9)}${indent}${oneLine(clause, 120)}${reason && `  -- ${reason}`}`
  return [line, ...clauses.map((inner) => report(inner, `${indent}  `))].join('\n')
}

/** The type that a clause needs of its names, or `name` if any will do. */
function wantedType(node: Expression): string {
  if (node.kind === 'name') return 'boolean'
  if (node.kind === 'in' || node.kind === 'like') return 'string'
  if (node.kind !== 'comparison') return node.kind === 'between' ? 'number' : 'name'
  if (node.operator !== '=' && node.operator !== '<>') return 'number'
  const [one, other] = node.left.kind === 'name' ? [node.left, node.right] : [node.right, node.left]
  if (typeOf(one) === 'number') return 'number'
  return typeOf(other) === 'boolean' && other.kind !== 'boolean' ? 'name' : typeOf(other)
}

/** The same but for case, punctuation, a JMS prefix or one slip of the fingers; or the first part of a hyphenated name. */
function isNear(name: string, other: string): boolean {
  const [a = '', b = ''] = [name, other].map((text) => text.toLowerCase().replace(/^jms|[-_. ]/g, ''))
  if (a === b || other.startsWith(`${name}-`)) return true
  if (a.length < 4) return false
  let at = 0
  while (a[at] === b[at]) at++
  const rest = (skipA: number, skipB: number): boolean => a.slice(at + skipA) === b.slice(at + skipB)
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (a[at] === b[at + 1] && a[at + 1] === b[at] && rest(2, 2))
}
