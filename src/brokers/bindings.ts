import { asComparisons } from '../evaluate/interpret.ts'
import type { Selector } from '../evaluate/selector.ts'
import { type Expression, isHeaderName, isLiteral, type Literal, namesIn } from '../syntax/tree.ts'
import { evaluateWith } from './solve.ts'

/** A headers exchange tries every binding on every message. */
export const MOST_BINDINGS = 64

/** Each header that must be there, with the value that it must have or with null for any. */
type Binding = ReadonlyMap<string, unknown>

const EVERYTHING: readonly Binding[] = [new Map()]

/** The exchange sees only the header table, and reads `x-match` as its own. A name and a binding must fit their frame. */
const isRoutable = (name: string): boolean =>
  !isHeaderName(name) && !/^(JMSX|x-match$|__proto__$|!$)/.test(name) && fits(name, 255)

const fits = (text: string, bytes: number): boolean => new TextEncoder().encode(text).length <= bytes

const MOST_HEADERS = 16
const LONGEST_VALUE = 200

/** The exchange takes all integer types as one, but never 5 for 5.0. amqplib sends `{ '!': type, value }` as that type. */
function numberForms(value: number): unknown[] {
  const doubles = value === 0 ? [0, -0] : [value]
  return [
    ...(Number.isSafeInteger(value) ? [{ '!': 'long', value }] : []),
    ...doubles.map((each) => ({ '!': 'double', value: each })),
  ]
}

/** Every value that equals a literal, if they can be listed. Too many texts spell a number, or a boolean. */
function formsOf({ value }: Literal, convertStrings: boolean): unknown[] | undefined {
  if (typeof value === 'string') return [value]
  // amqplib 0.10 cannot write a long past 2^53.
  if (convertStrings || typeof value === 'bigint') return undefined
  return typeof value === 'boolean' ? [value] : numberForms(value)
}

const keyOf = (value: unknown): string => JSON.stringify(value, (_, each) => (Object.is(each, -0) ? '-0' : each))

/** What all of these bindings ask for. */
function common([first = new Map(), ...others]: readonly Binding[]): Binding {
  const shared = [...first].filter(([name]) => others.every((other) => other.has(name)))
  return new Map(
    shared.map(([name, value]) => [
      name,
      others.every((other) => keyOf(other.get(name)) === keyOf(value)) ? value : null,
    ]),
  )
}

function either(alternatives: readonly (readonly Binding[])[]): readonly Binding[] {
  const bindings = alternatives.flat()
  if (bindings.some((binding) => binding.size === 0)) return EVERYTHING
  const distinct = (list: readonly Binding[]) => [...new Map(list.map((each) => [keyOf([...each]), each])).values()]
  const exact = distinct(bindings)
  if (exact.length <= MOST_BINDINGS) return exact
  const byNames = distinct(exact.map((binding) => new Map([...binding.keys()].map((name) => [name, null]))))
  return byNames.length > 1 && byNames.length <= MOST_BINDINGS ? byNames : [common(exact)]
}

/** Absent when the two ask one header for different values. */
function merge(a: Binding, b: Binding): Binding | [] {
  const merged = new Map(a)
  for (const [name, value] of b) {
    const other = merged.get(name) ?? null
    if (other !== null && value !== null && keyOf(other) !== keyOf(value)) return []
    if (merged.has(name) || merged.size < MOST_HEADERS) merged.set(name, other ?? value)
  }
  return merged
}

function both(a: readonly Binding[], b: readonly Binding[]): readonly Binding[] {
  const others = a.length * b.length > MOST_BINDINGS ? [common(b)] : b
  return a.flatMap((binding) => others.flatMap((other) => merge(binding, other)))
}

/** Bindings that route every message for which the node has this outcome. */
function route(node: Expression, outcome: boolean, convertStrings: boolean): readonly Binding[] {
  if (node.kind === 'not') return route(node.operand, !outcome, convertStrings)
  if (node.kind === 'between') return route(asComparisons(node), outcome, convertStrings)
  if ('operands' in node) {
    const parts = node.operands.map((operand) => route(operand, outcome, convertStrings))
    if ((node.kind === 'or') === outcome) return either(parts)
    return parts.sort((a, b) => a.length - b.length).reduce(both)
  }

  const names = namesIn(node)
  if (names.length === 0) return evaluateWith(node, convertStrings)(undefined) === outcome ? EVERYTHING : []
  if (node.kind === 'is-null' && node.negated !== outcome) return EVERYTHING
  const [name] = names.filter(isRoutable)
  const sides = node.kind === 'comparison' ? [node.left, node.right] : []
  // A condition can be true or false although a name in it is NULL.
  if (!name || !sides.every((side) => isLiteral(side) || /^(name|sign|arithmetic)$/.test(side.kind))) return EVERYTHING

  const values = outcome ? allowedValues(node, convertStrings) : undefined
  if (values?.every((value) => typeof value !== 'string' || fits(value, LONGEST_VALUE))) {
    return either([values.map((value) => new Map([[name, value]]))])
  }
  return [
    new Map(
      names
        .filter(isRoutable)
        .slice(0, MOST_HEADERS)
        .map((each) => [each, null]),
    ),
  ]
}

/** The values of its one name for which a predicate is true, if they can be listed. */
function allowedValues(node: Expression, convertStrings: boolean): readonly unknown[] | undefined {
  if (node.kind === 'name') return convertStrings ? undefined : [true]
  if (node.kind === 'in') return node.negated ? undefined : node.values
  if (node.kind !== 'comparison' || node.operator !== '=') return undefined
  const [name, literal] = isLiteral(node.left) ? [node.right, node.left] : [node.left, node.right]
  return name.kind === 'name' && isLiteral(literal) ? formsOf(literal, convertStrings) : undefined
}

/**
 * The arguments of headers-exchange bindings that between them route every message that the selector matches. They may
 * route others too. There are at most `MOST_BINDINGS`, and none when nothing can match.
 */
export function bindingsFor(selector: Selector): Record<string, unknown>[] {
  return route(selector.tree, true, selector.convertStrings).map((binding) => ({
    // Plain `all` skips the names that start with x-, but is all that RabbitMQ knew before 3.10.
    'x-match': [...binding.keys()].some((name) => name.startsWith('x-')) ? 'all-with-x' : 'all',
    ...Object.fromEntries(binding),
  }))
}
