import { type Check, isGroup, type Leaf, toCheck } from './check.ts'
import type { Predicate } from './closures.ts'
import { type Hit, Hits } from './hits.ts'
import { type JmsMessage, jmsView } from './jms-message.ts'
import { link, unlink } from './linked-list.ts'
import { type MessageView, readerOf } from './message-view.ts'
import { isProvedByKey, type Key, keysOf, NameIndex } from './name-index.ts'
import { type CompileOptions, toPredicate } from './predicate.ts'
import { type Selector, toSelector } from './selector.ts'

/** One way to find a selector: under a key, or with no home by a scan. */
interface Posting<T, M> extends Hit<T, M, Posting<T, M>> {
  home: NameIndex<Posting<T, M>, M> | undefined
  key: Key
}

interface Entry<T, M> {
  value: T
  order: number
  /** Absent once the entry is removed. */
  postings: Posting<T, M>[] | undefined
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
  /** While the index is small, its entries wait here, in order, and nothing is filed. */
  #few: { entry: Entry<T, M>; test: Predicate<M>; file(): void }[] = []
  #scanned: Posting<T, M> | undefined
  readonly #names = new Map<string, NameIndex<Posting<T, M>, M>>()
  #size = 0
  #added = 0

  /** @param view How to read messages that are not in the `JmsMessage` form. */
  constructor(view?: MessageView<M>) {
    this.#view = view ?? (jmsView as MessageView<unknown>)
  }

  get size(): number {
    return this.#size
  }

  /**
   * Returns a function that removes this entry.
   *
   * @throws InvalidSelectorError
   */
  add(input: string | Selector, value: T): () => void {
    const selector = toSelector(input)
    const entry: Entry<T, M> = { value, order: this.#added++, postings: [] }
    const check = toCheck(selector.tree)
    const file = this.#file.bind(this, entry, check, selector.options)
    if (this.size < FEW && this.size === this.#few.length) {
      this.#few.push({ entry, test: toPredicate(check, this.#view, selector.options), file })
    } else {
      for (const waiting of this.#few.splice(0)) waiting.file()
      file()
    }
    this.#size++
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
    const hits = new Hits<T, M, Posting<T, M>>(message)
    for (const name of this.#names.values()) name.find(message, hits)
    hits.visit(this.#scanned)
    return hits.inOrder()
  }

  #file(entry: Entry<T, M>, check: Check, options: CompileOptions): void {
    const convert = options.convertStrings ?? false
    const routes = this.#route(check, convert)?.routes
    const tests = new Map<Check, Predicate<M>>()
    const testOf = (rest: Check): Predicate<M> | undefined =>
      tests.get(rest) ?? tests.set(rest, toPredicate(rest, this.#view, options)).get(rest)
    const postings: Posting<T, M>[] = []
    function post(test: Predicate<M> | undefined, home: Posting<T, M>['home'], key: Key): Posting<T, M> {
      const posting = {
        test,
        next: undefined,
        order: entry.order,
        value: entry.value,
        previous: undefined,
        count: 0,
        home,
        key,
      }
      postings.push(posting)
      return posting
    }
    for (const { leaf, keys, rest } of routes ?? []) {
      const id = +convert + leaf.name
      let home = this.#names.get(id)
      if (!home) {
        home = new NameIndex(id, readerOf(this.#view, leaf.name), convert)
        this.#names.set(id, home)
      }
      const test = rest && testOf(rest)
      for (const key of keys) home.change(key, post(test, home, key), 1)
    }
    if (!routes) this.#scanned = link(this.#scanned, post(testOf(check), undefined, ''))
    // A copy has no spare capacity.
    entry.postings = [...postings]
  }

  /** An AND goes under its rarest term, and an OR under every branch. */
  #route(check: Check, convert: boolean): Routes | undefined {
    if (check.kind === 'general') return undefined
    if (!isGroup(check)) {
      const keys = keysOf(check)
      const home = this.#names.get(+convert + check.name)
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
    const { postings } = entry
    if (!postings) return
    entry.postings = undefined
    this.#size--
    if (this.#few.length) this.#few = this.#few.filter((waiting) => waiting.entry !== entry)
    for (const posting of postings) {
      const { home } = posting
      if (home) home.change(posting.key, posting, -1)
      else this.#scanned = unlink(this.#scanned, posting)
      if (home?.size === 0) this.#names.delete(home.id)
    }
  }
}
