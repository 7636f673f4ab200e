import { isSafe, type Numeric } from '../syntax/numbers.ts'
import type { Leaf } from './check.ts'
import { type IntervalTree, stab, update, type Visitor } from './interval-tree.ts'
import { type Linked, link, unlink } from './linked-list.ts'
import { interned, type Reader } from './message-view.ts'
import { asBoolean, asNumber } from './operations.ts'

/** Where an item is filed: under one value, a prefix of some length, or an interval. */
export type Key = string | number | boolean | { hash: number; length: number } | { low: Numeric; high: Numeric }

/** Longer prefixes are filed by this much of them. */
const LONGEST_PREFIX = 64

/** Stays a small integer, which a Map looks up fastest. */
function extendHash(hash: number, text: string, at: number): number {
  return (Math.imul(hash, 131) + text.charCodeAt(at)) & 0x3fffffff
}

/** The keys of which a value must hit one to pass a leaf, if there are such. */
export function keysOf(leaf: Leaf): readonly Key[] | undefined {
  if (leaf.inverted || leaf.kind === 'null') return undefined
  if (leaf.kind === 'boolean') return [leaf.value]
  if (leaf.kind === 'range') return [leaf.low === leaf.high ? Number(leaf.low) : { low: leaf.low, high: leaf.high }]
  if (leaf.negated) return undefined
  if (leaf.kind === 'in') return leaf.values
  const { lead } = leaf.pattern[0]
  const length = Math.min(lead.length, LONGEST_PREFIX)
  let hash = 0
  for (let at = 0; at < length; at++) hash = extendHash(hash, lead, at)
  return length ? [{ hash, length }] : undefined
}

/** Whether a hit on one of a leaf's keys proves the leaf. Hashes collide, and so do longs that are rounded. */
export function isProvedByKey(leaf: Leaf): boolean {
  return leaf.kind === 'range' ? leaf.low !== leaf.high || isSafe(leaf.low) : leaf.kind !== 'like'
}

/** The items that are filed under tests of one name, found from that name's value. */
export class NameIndex<T extends Linked<T>, M> {
  size = 0
  readonly id: string
  readonly #read: Reader<M>
  readonly #convert: boolean
  readonly #values = new Map<unknown, T>()
  /** How many of those items are under a number or a boolean. */
  #scalars = 0
  /** By hash, so that a look-up cuts no string. */
  readonly #prefixes = new Map<unknown, T>()
  readonly #prefixesOfLength: number[] = []
  #ranges: IntervalTree<T>
  /** The extent of the bands that have been filed. */
  #least = Infinity
  #most = -Infinity

  constructor(id: string, read: Reader<M>, convert: boolean) {
    this.id = id
    this.#read = read
    this.#convert = convert
  }

  /** A guess at the share of messages that hit a key, taking what is filed as a sample of the name's values. */
  static share<T extends Linked<T>, M>(key: Key, index: NameIndex<T, M> | undefined): number {
    if (typeof key === 'boolean') return 0.5
    if (typeof key === 'object' && 'low' in key) {
      const [low, high] = [Number(key.low), Number(key.high)]
      if (high - low === Infinity) return 0.5
      const extent = index && index.#least < index.#most && Math.max(index.#most, high) - Math.min(index.#least, low)
      return extent ? (high - low) / extent : 0.02
    }
    const items = index && (typeof key === 'object' ? index.#prefixes.get(key.hash) : index.#values.get(key))
    return items ? items.count / (index.size + 16) : 0
  }

  /** Puts an item in, with a step of 1, or takes it out, with -1. */
  change(key: Key, item: T, step: 1 | -1): void {
    const edit = step > 0 ? link : unlink
    this.size += step
    if (typeof key === 'object' && 'low' in key) {
      this.#ranges = update(this.#ranges, key.low, key.high, (items) => edit(items, item))
      if (key.low > -Infinity && key.high < Infinity) {
        this.#least = Math.min(this.#least, Number(key.low))
        this.#most = Math.max(this.#most, Number(key.high))
      }
      return
    }
    const isPrefix = typeof key === 'object'
    if (isPrefix) this.#prefixesOfLength[key.length] = (this.#prefixesOfLength[key.length] ?? 0) + step
    else if (typeof key !== 'string') this.#scalars += step
    const map = isPrefix ? this.#prefixes : this.#values
    const value = isPrefix ? key.hash : key
    const first = edit(map.get(value), item)
    if (first) map.set(typeof value === 'string' ? interned(value) : value, first)
    else map.delete(value)
  }

  /** Visits the items under every key that a message hits. */
  find(message: M, visitor: Visitor<T>): void {
    const value = this.#read(message)
    if (value == null) return
    if (typeof value === 'string') {
      if (this.#values.size) visitor.visit(this.#values.get(value))
      const counts = this.#prefixesOfLength
      const longest = Math.min(value.length, counts.length - 1)
      for (let hash = 0, at = 0; at < longest; ) {
        hash = extendHash(hash, value, at++)
        if (counts[at]) visitor.visit(this.#prefixes.get(hash))
      }
    }
    if (!this.#scalars && !this.#ranges) return
    const number = asNumber(value, this.#convert)
    if (this.#scalars)
      visitor.visit(this.#values.get(number === undefined ? asBoolean(value, this.#convert) : Number(number)))
    if (number !== undefined) stab(this.#ranges, number, visitor)
  }
}
