import type { Numeric } from '../syntax/numbers.ts'
import { namesIn, type Span, typeOf } from '../syntax/tree.ts'
import { type Check, type General, isGroup, type Leaf } from './check.ts'
import { toClosure } from './closures.ts'

/** Reports each set of clauses that certainly cannot hold together. It misses some; it never raises a false alarm. */
export function findContradictions(check: Check, convert: boolean, report: (clauses: Span[]) => void): void {
  const byName = new Map<string, Leaf[]>()
  for (const part of isGroup(check) ? check.checks : [check]) {
    if (isGroup(part) || check.kind === 'any') findContradictions(part, convert, report)
    else if (part.kind !== 'general') byName.get(part.name)?.push(part) ?? byName.set(part.name, [part])
    else if (isImpossible(part)) report([part.node])
  }
  for (const [name, leaves] of byName) {
    if (!isSatisfiable(name, leaves, convert)) report(leaves.map((leaf) => leaf.source))
  }
}

/** A check as a test of the value itself, whatever name it reads. */
function asValueTest(check: Check, convert: boolean): (value: unknown) => boolean {
  return toClosure(check, { convert, read: () => (value) => value })
}

/** Constants that differ, or arithmetic against a string. */
function isImpossible(check: General): boolean {
  const { node, inverted } = check
  if (node.kind !== 'comparison') return false
  if (!namesIn(node).length) return !asValueTest(check, false)(null)
  return !inverted && /numberstring|stringnumber/.test(typeOf(node.left) + typeOf(node.right))
}

function isSatisfiable(name: string, leaves: Leaf[], convert: boolean): boolean {
  let low: Numeric = -Infinity
  let high: Numeric = Infinity
  /** Every value that could pass, where those can be listed. */
  let candidates: readonly unknown[] | undefined
  if (name === 'JMSPriority') candidates = [null, ...Array(10).keys()]
  if (name === 'JMSDeliveryMode') candidates = [null, 'PERSISTENT', 'NON_PERSISTENT']
  for (const leaf of leaves) {
    if (leaf.inverted) continue
    if (leaf.kind === 'range') {
      if (leaf.low > low) low = leaf.low
      if (leaf.high < high) high = leaf.high
      if (low > high || (!convert && /^JMS(Type|MessageID|CorrelationID)$/.test(name))) return false
    } else if (leaf.kind === 'null') candidates = [null]
    else if (name === 'JMSTimestamp') return false
    else if (leaf.kind === 'boolean' && !convert) candidates ??= [leaf.value]
    else if (leaf.kind === 'in' && !leaf.negated) candidates ??= leaf.values
  }
  if (!candidates || candidates.length * leaves.length > 10_000) return true
  const tests = leaves.map((leaf) => asValueTest(leaf, convert))
  return candidates.some((value) => tests.every((test) => test(value)))
}
