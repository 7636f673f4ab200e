import { type Check, isGroup, type Leaf } from './check.ts'
import { type Scope, truthOf } from './interpret.ts'
import { asMethod, matchesPattern, type Pattern } from './like.ts'
import { interned, type Reader } from './message-view.ts'
import { asBoolean, within } from './operations.ts'
import { isListed, LONGEST_CHAIN, toList } from './string-list.ts'

export type Predicate<M> = (message: M) => boolean

/** The evaluator that generates no code. */
export function toClosure<M>(check: Check, scope: Scope<M>): Predicate<M> {
  if (isGroup(check)) {
    return groupClosure(
      check.kind === 'any',
      check.checks.map((part) => toClosure(part, scope)),
    )
  }
  const { inverted } = check
  if (check.kind === 'general') {
    const truth = truthOf(check.node, scope)
    return (message) => truth(message) === !inverted
  }
  const read = scope.read(check.name)
  const test = leafClosure(check, read, scope.convert)
  return inverted ? (message) => !test(message) && read(message) != null : test
}

function groupClosure<M>(deciding: boolean, parts: Predicate<M>[]): Predicate<M> {
  return (message) => {
    for (let at = 0; at < parts.length; at++) if ((parts[at] as Predicate<M>)(message) === deciding) return deciding
    return !deciding
  }
}

function leafClosure<M>(leaf: Leaf, read: Reader<M>, convert: boolean): Predicate<M> {
  switch (leaf.kind) {
    case 'null':
      return (message) => read(message) == null
    case 'boolean': {
      const { value } = leaf
      return (message) => asBoolean(read(message), convert) === value
    }
    case 'range': {
      const { low, high } = leaf
      return (message) => {
        const value = read(message)
        return typeof value === 'number' ? value >= low && value <= high : within(value, low, high, convert)
      }
    }
    case 'in':
      return listClosure(leaf.values, leaf.negated, read)
    default:
      return likeClosure(leaf.pattern, leaf.negated, read)
  }
}

function listClosure<M>(values: readonly string[], negated: boolean, read: Reader<M>): Predicate<M> {
  if (values.length > LONGEST_CHAIN) {
    const list = toList(values)
    return (message) => {
      const value = read(message)
      return typeof value === 'string' && isListed(list, value) !== negated
    }
  }
  const chain = values.map(interned)
  return (message) => {
    const value = read(message)
    if (typeof value !== 'string') return false
    for (let at = 0; at < chain.length; at++) if (chain[at] === value) return !negated
    return negated
  }
}

function likeClosure<M>(pattern: Pattern, negated: boolean, read: Reader<M>): Predicate<M> {
  const [method, piece = ''] = asMethod(pattern) ?? []
  const text = interned(piece)
  const general = method ? undefined : pattern
  return (message) => {
    const value = read(message)
    if (typeof value !== 'string') return false
    if (general) return matchesPattern(general, value) !== negated
    if (method === 'startsWith') return value.startsWith(text) !== negated
    return (method === 'includes' ? value.includes(text) : value.endsWith(text)) !== negated
  }
}
