import { type Check, isGroup, type Leaf, toCheck } from './check.ts'
import type { Predicate } from './closures.ts'
import { type JmsMessage, jmsView } from './jms-message.ts'
import { type MessageView, readerOf } from './message-view.ts'
import { delist, enlist, isProvedByKey, type Key, keysOf, NameIndex } from './name-index.ts'
import { type CompileOptions, toPredicate } from './predicate.ts'
import { type Selector, toSelector } from './selector.ts'

interface Entry<T, M> {
  value: T
  order: number
  /** The last round of matching that found it. */
  round: number
  postings: Posting<T, M>[]
}

/** One way to find an entry: under a key, or with no key by a scan. */
interface Posting<T, M> {
  entry: Entry<T, M>
  /** What the key leaves to be checked. */
  test: Predicate<M> | undefined
  slot: number
  home: NameIndex<Posting<T, M>, M> | undefined
  key: Key
}

/** Leaves of which one must hold for a check to hold, each with what else is then needed. */
interface Routes {
  share: number
  routes: { leaf: Leaf; keys: readonly Key[]; rest: Check | undefined }[]
}

/** Up to this many selectors are quicker to evaluate than to look up. */
const FEW = 4

/**
 * Many selectors, and the ones that match a message found without evaluating the rest. Equality, IN, LIKE prefixes and
 * ranges are indexed; a selector that needs none of them is evaluated for every message.
 */
export class SelectorIndex<T, M = JmsMessage> {
  readonly #view: MessageView<M>
  readonly #entries = new Set<Entry<T, M>>()
  /** While the index is small, its entries wait here, in order, and nothing is filed. */
  #few: { entry: Entry<T, M>; test: Predicate<M>; file(): void }[] = []
  readonly #scanned: Posting<T, M>[] = []
  readonly #names: NameIndex<Posting<T, M>, M>[] = []
  readonly #namesById = new Map<string, NameIndex<Posting<T, M>, M>>()
  #clock = 0

  /** @param view How to read messages that are not in the `JmsMessage` form. */
  constructor(view?: MessageView<M>) {
    this.#view = view ?? (jmsView as MessageView<unknown>)
  }

  get size(): number {
    return this.#entries.size
  }

  /**
   * Returns a function that removes this entry.
   *
   * @throws InvalidSelectorError
   */
  add(input: string | Selector, value: T): () => void {
    const selector = toSelector(input)
    const entry: Entry<T, M> = { value, order: ++this.#clock, round: 0, postings: [] }
    const check = toCheck(selector.tree)
    const file = this.#file.bind(this, entry, check, selector.options)
    if (this.size < FEW && this.size === this.#few.length) {
      this.#few.push({ entry, test: toPredicate(check, this.#view, selector.options), file })
    } else {
      for (const waiting of this.#few.splice(0)) waiting.file()
      file()
    }
    this.#entries.add(entry)
    return this.#remove.bind(this, entry)
  }

  /** The values whose selectors match, in the order in which they were added. */
  match(message: M): T[] {
    const few = this.#few
    if (!few.length) return this.#lookUp(message)
    let found: T[] | undefined
    for (let at = 0; at < few.length; at++) {
      const { entry, test } = few[at] as (typeof few)[number]
      if (!test(message)) continue
      if (found) found.push(entry.value)
      else found = [entry.value]
    }
    return found ?? []
  }

  #lookUp(message: M): T[] {
    const round = ++this.#clock
    const hits: Entry<T, M>[] = []
    const visit = (postings: Posting<T, M>[] | undefined): void => {
      if (postings === undefined) return
      for (let at = 0; at < postings.length; at++) {
        const { entry, test } = postings[at] as Posting<T, M>
        if ((test !== undefined && !test(message)) || entry.round === round) continue
        entry.round = round
        // Short lists are kept in order as they grow, which is far quicker than sorting them.
        let place = hits.length
        for (; place > 0 && place < 32 && (hits[place - 1] as Entry<T, M>).order > entry.order; place--) {
          hits[place] = hits[place - 1] as Entry<T, M>
        }
        hits[place] = entry
      }
    }
    for (const name of this.#names) name.find(message, visit)
    visit(this.#scanned)
    if (hits.length > 32 && hits.length * 24 > this.size) {
      let at = 0
      for (const entry of this.#entries) if (entry.round === round) hits[at++] = entry
    } else if (hits.length > 32) hits.sort((a, b) => a.order - b.order)
    return hits.map((entry) => entry.value)
  }

  #file(entry: Entry<T, M>, check: Check, options: CompileOptions): void {
    const convert = options.convertStrings ?? false
    const routes = this.#route(check, convert)?.routes
    const tests = new Map<Check, Predicate<M>>()
    const testOf = (rest: Check): Predicate<M> | undefined =>
      tests.get(rest) ?? tests.set(rest, toPredicate(rest, this.#view, options)).get(rest)
    const postings: Posting<T, M>[] = []
    for (const { leaf, keys, rest } of routes ?? []) {
      const id = +convert + leaf.name
      let home = this.#namesById.get(id)
      if (!home) {
        home = new NameIndex(id, readerOf(this.#view, leaf.name), convert)
        this.#namesById.set(id, home)
        enlist(this.#names, home)
      }
      const test = rest && testOf(rest)
      for (const key of keys) {
        const posting = { entry, test, slot: 0, home, key }
        home.change(key, posting, 1)
        postings.push(posting)
      }
    }
    if (!routes) {
      const posting = { entry, test: testOf(check), slot: 0, home: undefined, key: '' }
      enlist(this.#scanned, posting)
      postings.push(posting)
    }
    // A copy has no spare capacity.
    entry.postings = [...postings]
  }

  /** An AND goes under its rarest term, and an OR under every branch. */
  #route(check: Check, convert: boolean): Routes | undefined {
    if (check.kind === 'general') return undefined
    if (!isGroup(check)) {
      const keys = keysOf(check)
      const home = this.#namesById.get(+convert + check.name)
      if (!keys) return undefined
      const share = keys.reduce<number>((sum, key) => sum + NameIndex.share(key, home), 0)
      return { share, routes: [{ leaf: check, keys, rest: isProvedByKey(check) ? undefined : check }] }
    }
    const parts = check.checks.map((part) => this.#route(part, convert))
    if (check.kind === 'any') {
      if (!parts.every((part) => part !== undefined)) return undefined
      return { share: parts.reduce((sum, part) => sum + part.share, 0), routes: parts.flatMap((part) => part.routes) }
    }
    const best = parts.reduce((a, b) => (b && !(a && a.share <= b.share) ? b : a))
    if (!best) return undefined
    const others: Check = { kind: 'all', checks: check.checks.filter((_, at) => parts[at] !== best) }
    for (const route of best.routes) route.rest = route.rest ? check : others
    return best
  }

  #remove(entry: Entry<T, M>): void {
    if (!this.#entries.delete(entry)) return
    if (this.#few.length) this.#few = this.#few.filter((waiting) => waiting.entry !== entry)
    for (const posting of entry.postings.splice(0)) {
      const { home } = posting
      if (home) home.change(posting.key, posting, -1)
      else delist(this.#scanned, posting)
      if (home?.size === 0) {
        this.#namesById.delete(home.id)
        delist(this.#names, home)
      }
    }
  }
}
