import { type Check, isGroup, type Leaf } from './check.ts'
import { type Scope, truthOf } from './interpret.ts'
import { asMethod, matchesPattern } from './like.ts'
import { interned, type Reader } from './message-view.ts'
import { asBoolean, within } from './operations.ts'
import { isListed, toList } from './string-list.ts'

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
    case 'in': {
      const { negated, values } = leaf
      if (values.length === 1) {
        const only = interned(values[0] as string)
        return (message) => {
          const value = read(message)
          return typeof value === 'string' && (value === only) !== negated
        }
      }
      const list = toList(values)
      return (message) => {
        const value = read(message)
        return typeof value === 'string' && isListed(list, value) !== negated
      }
    }
    default: {
      const { negated, pattern } = leaf
      const [method, text = ''] = asMethod(pattern) ?? []
      return (message) => {
        const value = read(message)
        if (typeof value !== 'string') return false
        return (method === 'includes' ? value.includes(text) : matchesPattern(pattern, value)) !== negated
      }
    }
  }
}
