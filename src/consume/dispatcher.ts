import type { Selector } from '../evaluate/selector.ts'
import { SelectorIndex } from '../evaluate/selector-index.ts'
import type { Delivery } from './source.ts'
import type { Subscription } from './subscription.ts'
import type { Wire } from './wire.ts'

/** The most matches that wait for busy handlers before the reading stops. */
const MOST_WAITING = { messages: 2048, bytes: 16 * 2 ** 20 }
/** Milliseconds after which a subscription that has room, and got nothing, counts as held up by the others. */
const STARVED_AFTER = 2000

interface Member<M> {
  subscription: Subscription<M>
  /** Matches that it could take, oldest first. Others may be able to take them too. */
  waiting: Set<Delivery<M>>
  lastTurn: number
  idleSince: number
  /** One of its matches is on its way back to the queue, so later ones must not overtake it. */
  isPassedOver: boolean
  /** It was holding the others up when the reading went on regardless. */
  isSlow: boolean
  isPumping: boolean
  remove(): void
}

/** Gives each message to one subscription that selects it, in turn, and within that subscription's prefetch. */
export class Dispatcher<M> {
  /** Nothing is handed over while this is set. */
  isPaused = false
  /** Messages handed over so far. */
  turns = 0
  readonly #index: SelectorIndex<Member<M>, M>
  readonly #members = new Map<Subscription<M>, Member<M>>()
  readonly #waiting = new Map<Delivery<M>, Member<M>[]>()
  #waitingBytes = 0
  #shedsLoad = false
  #withholdings = 0

  constructor(wire: Wire<M>) {
    this.#index = new SelectorIndex(wire)
  }

  get size(): number {
    return this.#members.size
  }

  get waiting(): number {
    return this.#waiting.size
  }

  /** Whether reading on could give someone a message. */
  get isHungry(): boolean {
    return (this.#shedsLoad || this.#load < 1) && this.#someWithRoom(() => true)
  }

  /** Whether a match went back to the queue for a subscription that can now take it. */
  get isOwed(): boolean {
    return this.#someWithRoom((member) => member.isPassedOver)
  }

  get #mayHand(): boolean {
    return !this.isPaused && this.#withholdings === 0
  }

  /** What is waiting, as a multiple of the limit. */
  get #load(): number {
    return Math.max(this.#waiting.size / MOST_WAITING.messages, this.#waitingBytes / MOST_WAITING.bytes)
  }

  /** It stops adding once it has `enough`. */
  total(measure: (subscription: Subscription<M>) => number, enough: number): number {
    let sum = 0
    for (const subscription of this.#members.keys()) {
      sum += measure(subscription)
      if (sum >= enough) break
    }
    return sum
  }

  /** With `isPassedOver`, it gets no new delivery until the next lap. */
  add(subscription: Subscription<M>, isPassedOver: boolean): void {
    const member = {
      subscription,
      waiting: new Set(),
      lastTurn: 0,
      idleSince: Infinity,
      isPassedOver,
      isSlow: false,
      isPumping: false,
    } as Member<M>
    member.remove = this.#index.add(subscription.settings.selector as Selector, member)
    this.#members.set(subscription, member)
    for (const [delivery, takers] of this.#waiting) {
      if (!this.#index.match(delivery.message).includes(member)) continue
      takers.push(member)
      member.waiting.add(delivery)
    }
  }

  /** Returns the matches that were waiting for this subscription alone. */
  remove(subscription: Subscription<M>): Delivery<M>[] {
    const member = this.#members.get(subscription)
    if (!member) return []
    member.remove()
    this.#members.delete(subscription)
    const orphans = [...member.waiting].filter((delivery) => {
      const takers = this.#waiting.get(delivery) as Member<M>[]
      takers.splice(takers.indexOf(member), 1)
      return takers.length === 0
    })
    for (const orphan of orphans) this.#take(orphan)
    member.waiting.clear()
    return orphans
  }

  /** `overflow`: it matches, but has to go back to the queue. */
  offer(delivery: Delivery<M>): 'taken' | 'unmatched' | 'overflow' {
    const matching = this.#index.match(delivery.message)
    if (matching.length === 0) return 'unmatched'
    let next: Member<M> | undefined
    for (const member of matching) {
      const isFree = !member.isPassedOver && member.waiting.size === 0 && member.subscription.room > 0
      if (isFree && !(next && next.lastTurn <= member.lastTurn)) next = member
    }
    if (next && this.#mayHand) {
      this.#hand(next, delivery)
      return 'taken'
    }
    const takers = matching.filter((member) => !member.isPassedOver)
    if (takers.length === 0 || this.#hasNoPlaceFor(takers)) {
      for (const member of takers) member.isPassedOver = true
      return 'overflow'
    }
    this.#waiting.set(delivery, takers)
    this.#waitingBytes += delivery.bytes
    for (const member of takers) member.waiting.add(delivery)
    return 'taken'
  }

  resume(subscription: Subscription<M>): void {
    const member = this.#members.get(subscription)
    if (member) this.#pump(member, Infinity)
  }

  /** Forgets what the last lap passed over, since the next one reads it again. */
  restart(): void {
    this.#shedsLoad = false
    for (const member of this.#members.values()) {
      member.isPassedOver = false
      member.idleSince = Infinity
    }
    this.unpause()
  }

  unpause(): void {
    this.isPaused = false
    this.#resumeAll()
  }

  /** Matches wait until `work` is done. */
  async withhold(work: () => Promise<void> | undefined): Promise<void> {
    this.#withholdings++
    try {
      await work()
    } finally {
      this.#withholdings--
    }
    this.#resumeAll()
  }

  /** A slow handler sets the pace for all, until that leaves another with nothing to do. */
  poll(): void {
    const now = performance.now()
    for (const member of this.#members.values()) {
      member.idleSince = this.#load >= 1 && member.subscription.room > 0 ? Math.min(member.idleSince, now) : Infinity
      if (now - member.idleSince >= STARVED_AFTER && !this.#shedsLoad) this.#shedLoad()
    }
  }

  /** The broker is about to take back what the handlers have. */
  forgetRunning(): void {
    for (const { running } of this.#members.keys()) running.clear()
  }

  /** Takes back every match that is waiting. */
  withdraw(): Delivery<M>[] {
    const deliveries = [...this.#waiting.keys()]
    for (const member of this.#members.values()) member.isPassedOver ||= member.waiting.size > 0
    for (const delivery of deliveries) this.#take(delivery)
    return deliveries
  }

  #shedLoad(): void {
    this.#shedsLoad = true
    for (const member of this.#members.values()) member.isSlow = member.waiting.size > 0
  }

  /** The slow ones have filled the limit, so the others get as much again. */
  #hasNoPlaceFor(takers: Member<M>[]): boolean {
    return this.#shedsLoad && this.#load >= (takers.every((member) => member.isSlow) ? 1 : 2)
  }

  /** One message each in turn, so that those that match the same ones share them. */
  #resumeAll(): void {
    for (let members = [...this.#members.values()]; members.length > 0; ) {
      members = members.sort((a, b) => a.lastTurn - b.lastTurn).filter((member) => this.#pump(member, 1))
    }
  }

  /** Returns whether it took the `most` that it may. */
  #pump(member: Member<M>, most: number): boolean {
    // A handler that settles at once would otherwise nest one call for each waiting message.
    if (member.waiting.size === 0 || member.isPumping) return false
    let taken = 0
    member.isPumping = true
    for (const delivery of member.waiting) {
      if (taken === most || !this.#mayHand || member.subscription.room <= 0) break
      this.#take(delivery)
      this.#hand(member, delivery)
      taken++
    }
    member.isPumping = false
    return taken === most
  }

  #someWithRoom(test: (member: Member<M>) => boolean): boolean {
    for (const member of this.#members.values()) if (member.subscription.room > 0 && test(member)) return true
    return false
  }

  #take(delivery: Delivery<M>): void {
    for (const member of this.#waiting.get(delivery) ?? []) member.waiting.delete(delivery)
    this.#waiting.delete(delivery)
    this.#waitingBytes -= delivery.bytes
  }

  #hand(member: Member<M>, delivery: Delivery<M>): void {
    member.lastTurn = ++this.turns
    member.idleSince = Infinity
    member.subscription.hand(delivery)
  }
}
