import { type Check, type Group, isGroup, type Leaf } from './check.ts'
import { type Scope, truthOf } from './interpret.ts'
import { asMethod, matchesPattern, type Pattern } from './like.ts'
import { interned, type Reader } from './message-view.ts'
import { asBoolean, within } from './operations.ts'
import { isListed, LONGEST_CHAIN, toList } from './string-list.ts'

export type Predicate<M> = (message: M) => boolean

/** The evaluator that generates no code. */
export function toClosure<M>(check: Check, scope: Scope<M>): Predicate<M> {
  if (isGroup(check)) return groupClosure(check, scope)
  const { inverted } = check
  if (check.kind === 'general') {
    const truth = truthOf(check.node, scope)
    return (message) => truth(message) === !inverted
  }
  const read = scope.read(check.name)
  if (check.kind === 'null') return nullClosure(read, inverted)
  return inverted
    ? failsClosure(read, leafClosure(check, itself, scope.convert))
    : leafClosure(check, read, scope.convert)
}

/** Stands in for a read that has been made already, since reading is most of the work. */
const itself: Reader<unknown> = (value) => value

function onValue<M>(read: Reader<M>, test: Predicate<unknown>): Predicate<M> {
  return (message) => test(read(message))
}

function nullClosure<M>(read: Reader<M>, inverted: boolean): Predicate<M> {
  return (message) => (read(message) == null) !== inverted
}

function failsClosure<M>(read: Reader<M>, test: Predicate<unknown>): Predicate<M> {
  return (message) => {
    const value = read(message)
    return value != null && !test(value)
  }
}

function groupClosure<M>({ kind, checks }: Group, scope: Scope<M>): Predicate<M> {
  const first = checks[0] as Check
  if (checks.length === 1) return toClosure(first, scope)
  const readingBy = <T>(inner: Scope<T>) =>
    joined(
      kind === 'any',
      checks.map((part) => toClosure(part, inner)),
    )
  const isOnOneName = 'name' in first && checks.every((part) => 'name' in part && part.name === first.name)
  return isOnOneName ? onValue(scope.read(first.name), readingBy({ ...scope, read: () => itself })) : readingBy(scope)
}

function pair<M>(deciding: boolean, first: Predicate<M>, second: Predicate<M>): Predicate<M> {
  return deciding ? (message) => first(message) || second(message) : (message) => first(message) && second(message)
}

function joined<M>(deciding: boolean, parts: Predicate<M>[]): Predicate<M> {
  if (parts.length === 2) return pair(deciding, ...(parts as [Predicate<M>, Predicate<M>]))
  return (message) => {
    for (let at = 0; at < parts.length; at++) if ((parts[at] as Predicate<M>)(message) === deciding) return deciding
    return !deciding
  }
}

function leafClosure<M>(leaf: Exclude<Leaf, { kind: 'null' }>, read: Reader<M>, convert: boolean): Predicate<M> {
  switch (leaf.kind) {
    case 'boolean': {
      const { value } = leaf
      return (message) => asBoolean(read(message), convert) === value
    }
    case 'range': {
      const { low, high } = leaf
      return (message) => {
        const value = read(message)
        return typeof value === 'number' ? (+(value >= low) & +(value <= high)) > 0 : within(value, low, high, convert)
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
  // A bit for each first character turns most other strings away without a call.
  const initials = chain.reduce((bits, text) => bits | (1 << text.charCodeAt(0)), 0)
  return (message) => {
    const value = read(message)
    if (typeof value !== 'string') return false
    if (value.length && !(initials & (1 << value.charCodeAt(0)))) return negated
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
