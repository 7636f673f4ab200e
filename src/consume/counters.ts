/** Live counts. All but `matched` are those of the broker consumer, which subscriptions to one queue share. */
export interface Counters {
  /** Deliveries from the broker, repeats included. */
  readonly delivered: number
  /** Messages handed to this subscription's handler. */
  readonly matched: number
  /** Returned to the queue for other consumers, in place or as copies. */
  readonly givenBack: number
  readonly discarded: number
  readonly rejected: number
  readonly forwarded: number
  /** Unmatched, and waiting at this moment to be given back. */
  readonly held: number
}

export type Tally = { -readonly [Name in keyof Counters]: number }

export const newTally = (): Tally => ({
  delivered: 0,
  matched: 0,
  givenBack: 0,
  discarded: 0,
  rejected: 0,
  forwarded: 0,
  held: 0,
})

const NAMES = Object.keys(newTally()) as (keyof Tally)[]

/** Adds what a shared tally gains to a subscription's own, so that a message costs one count however many share it. */
export class Meter {
  readonly own = newTally()
  #shared: Tally | undefined
  #start = newTally()

  get counters(): Counters {
    const live = NAMES.map((name) => [name, { enumerable: true, get: () => this.#read(name) }])
    return Object.defineProperties({}, Object.fromEntries(live)) as Counters
  }

  follow(shared?: Tally): void {
    for (const name of NAMES) this.own[name] = this.#read(name)
    this.own.held = 0
    this.#shared = shared
    if (shared) this.#start = { ...shared, held: 0 }
  }

  #read(name: keyof Tally): number {
    return this.own[name] + (this.#shared ? this.#shared[name] - this.#start[name] : 0)
  }
}
