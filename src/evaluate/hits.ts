import type { Predicate } from './closures.ts'
import type { Linked } from './linked-list.ts'

/** A candidate that the index found. A selector's candidates share its `order`. */
export interface Hit<T, M, Self> extends Linked<Self> {
  value: T
  order: number
  /** What being found leaves to be checked. */
  test: Predicate<M> | undefined
}

/** Up to this many are put in order by insertion. */
const SHORT = 32

/** May drop hits of an order that it has met, and may change its argument. */
function sorted<H extends { order: number }>(hits: H[]): H[] {
  if (hits.length > SHORT) {
    let [least, most] = [Infinity, 0]
    for (const { order } of hits) {
      least = Math.min(least, order)
      most = Math.max(most, order)
    }
    if (most - least > hits.length * SHORT) return hits.sort((a, b) => a.order - b.order)
    // So many of the selectors match that a slot for each is quicker than comparing.
    const slots = new Int32Array(most - least + 1)
    for (let at = 0; at < hits.length; at++) slots[(hits[at] as H).order - least] = at + 1
    const placed: H[] = []
    for (let at = 0; at < slots.length; at++) if (slots[at]) placed.push(hits[(slots[at] as number) - 1] as H)
    return placed
  }
  for (let at = 1; at < hits.length; at++) {
    const hit = hits[at] as H
    let place = at
    for (; place > 0 && (hits[place - 1] as H).order > hit.order; place--) hits[place] = hits[place - 1] as H
    hits[place] = hit
  }
  return hits
}

/** Gathers the candidates that match one message. */
export class Hits<T, M, H extends Hit<T, M, H>> {
  readonly #message: M
  readonly #found: H[] = []
  #lastTest: Predicate<M> | undefined

  constructor(message: M) {
    this.#message = message
  }

  visit(first: H | undefined): void {
    for (let hit = first; hit !== undefined; hit = hit.next) {
      const { test } = hit
      if (test !== undefined) {
        // The branches of one long OR can share a key and a test, which would then run once for each of them.
        if (test === this.#lastTest) continue
        this.#lastTest = test
        if (!test(this.#message)) continue
      }
      this.#found.push(hit)
    }
  }

  /** Each selector's value once, in the order in which they were added. */
  inOrder(): T[] {
    const values: T[] = []
    let last = -1
    for (const { order, value } of sorted(this.#found)) {
      if (order !== last) values.push(value)
      last = order
    }
    return values
  }
}
