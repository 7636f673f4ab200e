// When a lap ends, and how long the rest after it lasts. Times are in milliseconds.
import type { Keeping } from '../keeping.ts'

export const POLL = { holding: 100, atFirst: 50, forQuiet: 20, resting: 250 }
/** Well below the half hour after which RabbitMQ closes a channel that holds a delivery. */
export const LONGEST_LAP = 240_000
const LONGEST_LAP_IN_PLACE = 30_000
/** How long the end of a lap waits for handlers. */
export const HANDLER_PATIENCE = 1000
const TOUCH_EVERY = 20_000
const REST = { shortest: 50, longest: 2000 }
/** About what it takes to read one message and give it back. */
const COST_OF_MESSAGE = 0.3

export interface Counts {
  /** Messages that no consumer holds. */
  ready: number
  /** Consumers that are not ours. */
  others: number
}

export interface LapState {
  /** Since the first message was held. */
  age: number
  /** Since the last delivery. */
  quiet: number
  hasMatched: boolean
  /** The handlers can take no more. */
  isSaturated: boolean
  /** A match that was passed over could be handled now. */
  isOwed: boolean
  /** Nothing is left in the queue, as far as is known. */
  isAtEnd: boolean
  /** Absent where the protocol has no counts. */
  counts: Counts | undefined
}

export interface LapResult {
  hasMatched: boolean
  /** From the first message held to the last delivery. */
  busy: number
  givenBack: number
  /** It began because the queue had changed. */
  wasPrompted: boolean
}

export class Pace {
  readonly #keeping: Keeping | undefined
  readonly #counts: boolean
  #backoff = REST.shortest
  #lastCompany = -Infinity
  #recheck = Infinity
  #didMatch = false
  /** The subscriptions' `maxHold` options. */
  readonly #limits: () => (number | undefined)[]

  constructor(keeping: Keeping | undefined, hasCounts: boolean, limits: () => (number | undefined)[]) {
    this.#keeping = keeping
    this.#counts = hasCounts
    this.#limits = limits
  }

  get #period(): number {
    return this.#keeping?.copies === 'all' ? LONGEST_LAP : LONGEST_LAP_IN_PLACE
  }

  /** A consumer that rests is not counted, so one that was seen lately is taken to be there still. */
  get hasCompany(): boolean {
    return performance.now() - this.#lastCompany < LONGEST_LAP
  }

  /** Without counts a lap ends at the first quiet poll, which is worth putting off only while matches keep coming. */
  pollEvery(age: number): number {
    if (!this.#counts) return this.#didMatch ? POLL.holding : POLL.forQuiet
    // Most laps in company are short, and others wait for their end. More laps of copying would cost more than they save.
    return age < 1000 && this.#keeping?.copies !== 'all' ? POLL.atFirst : POLL.holding
  }

  /** How long a rest lasts although the queue looks as it was left. */
  get recheck(): number {
    return Math.min(this.#recheck, this.#period)
  }

  /** Only a consumer keeps a quorum queue from expiring, and a policy may have set an expiry that we cannot see. */
  get touchEvery(): number {
    return this.#keeping && this.#keeping.copies !== 'none'
      ? Math.min(TOUCH_EVERY, this.#keeping.expires / 3)
      : Infinity
  }

  /** The longest that messages are held with no other consumer in sight. */
  get maxHold(): number {
    return this.#limits().reduce<number>((least, limit) => Math.min(least, limit ?? this.#period), LONGEST_LAP)
  }

  noteOthers(others: number): void {
    if (others > 0) this.#lastCompany = performance.now()
  }

  isLapOver({ age, quiet, hasMatched, isSaturated, isOwed, isAtEnd, counts }: LapState): boolean {
    if (age >= LONGEST_LAP) return true
    if (isSaturated) return age >= (!counts || this.hasCompany ? 1000 : this.maxHold)
    if (!isAtEnd || !counts) return isAtEnd
    // Another's anchor takes the first message that it gives back, unless we are reading at that moment.
    if (counts.others > 0 && this.#keeping?.anchored && !hasMatched) return quiet >= Math.random() * 2 * REST.longest
    if (this.hasCompany || isOwed || age >= this.maxHold) return true
    return this.#keeping?.copies !== 'all' && quiet >= (hasMatched ? REST.longest : POLL.holding)
  }

  /** The least that the rest after this lap lasts. */
  restAfter({ hasMatched, busy, givenBack, wasPrompted }: LapResult): number {
    this.#didMatch = hasMatched
    this.#backoff = hasMatched ? REST.shortest : Math.min(this.#backoff * 2, REST.longest)
    // Among others, the count can come out the same although the messages have changed.
    this.#recheck = this.hasCompany && (hasMatched || wasPrompted) ? 1000 : this.#recheck * 4
    const cost = hasMatched ? 0 : Math.min(busy, givenBack * COST_OF_MESSAGE) * (this.#counts ? 1 : 5)
    // With no counts to poll, every rest ends in a scan.
    return Math.max(this.#backoff * (this.#counts || hasMatched ? 1 : 1.5), cost) * (0.5 + Math.random())
  }
}
