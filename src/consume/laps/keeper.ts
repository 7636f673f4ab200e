import type { Tally } from '../counters.ts'
import { cannotKeep } from '../errors.ts'
import type { Keeping } from '../keeping.ts'
import { randomId } from '../random-id.ts'
import type { Copier, Delivery, Lane } from '../source.ts'
import { Places } from './places.ts'

/** Where copies are needed, whole messages are held, up to this much. */
const MOST_HELD = { messages: 4096, bytes: 16 * 2 ** 20 }
const COPIES_IN_FLIGHT = 512
const YIELD_FOR = 60_000

/** Holds unmatched messages unacknowledged, and replaces those that cannot go back in place with copies. */
export class Keeper<M> {
  /** Marks this lap's copies, so that meeting one shows that the lap has come round. */
  #lap = randomId()
  /** The messages that this lap has held, each counted once. */
  kept = 0
  /** The lap can do no more good. */
  isSpent = false
  #lastRetrySeen = -Infinity
  readonly #queue: string
  readonly #copier: Copier<M>
  readonly #keeping: Keeping | undefined
  readonly #tally: Tally
  #inPlace = new Places()
  #toCopy: Delivery<M>[] = []
  #bytesToCopy = 0
  /** The broker has counted a return against these. A crash would count another, so they are not held for long. */
  #counted: Delivery<M>[] = []

  constructor(queue: string, copier: Copier<M>, keeping: Keeping | undefined, tally: Tally) {
    this.#queue = queue
    this.#copier = copier
    this.#keeping = keeping
    this.#tally = tally
  }

  get size(): number {
    return this.#tally.held
  }

  /** A message that its consumer keeps failing reaches the delivery limit only if we stop copying it in between. */
  get shouldYield(): boolean {
    return this.#lastRetrySeen > 0 && performance.now() - this.#lastRetrySeen < YIELD_FOR
  }

  get mustCopyNow(): boolean {
    return this.#counted.length > 0 || this.isOverfull
  }

  get isOverfull(): boolean {
    return this.#toCopy.length > MOST_HELD.messages || this.#bytesToCopy > MOST_HELD.bytes
  }

  inPlaceOn(lane: Lane): number {
    return this.#inPlace.on(lane)?.size ?? 0
  }

  /** Returns how many messages the lap has given back. What is still held belongs to the next one. */
  endLap(): number {
    const givenBack = this.kept - this.size
    this.#lap = randomId()
    this.kept = this.size
    this.isSpent = false
    return givenBack
  }

  hold(delivery: Delivery<M>): void {
    const { returns, trail } = delivery
    const copies = this.#keeping?.copies ?? 'none'
    this.#tally.held++
    if (copies !== 'none' && returns) this.#counted.push(delivery)
    else if (copies === 'all') this.#queueCopy(delivery)
    else this.#inPlace.add(delivery)

    if (returns && trail?.returns) this.#lastRetrySeen = performance.now()
    if (trail?.lap === this.#lap) this.isSpent = true
    else this.kept++
  }

  /** Copies one batch of what cannot wait for the end of the lap. */
  async copyUrgent(): Promise<void> {
    const batch = this.#counted.splice(0, COPIES_IN_FLIGHT)
    if (this.isOverfull) batch.push(...this.#takeCopies(Math.min(COPIES_IN_FLIGHT, Math.ceil(this.#toCopy.length / 2))))
    await this.#copy(batch)
  }

  /** Copies all that needs it, and resolves with the rest, which are to go back in place. */
  async release(): Promise<Places> {
    const copies = [...this.#counted.splice(0), ...this.#takeCopies(Infinity)]
    for (let start = 0; start < copies.length; start += COPIES_IN_FLIGHT) {
      await this.#copy(copies.slice(start, start + COPIES_IN_FLIGHT))
    }
    this.#gaveBack(this.#inPlace.size)
    return this.#takePlaces()
  }

  /** Lets go of everything, with no copies made. */
  clear(): Places {
    this.#gaveBack(this.size)
    return this.#takePlaces().addAll([...this.#counted.splice(0), ...this.#takeCopies(Infinity)])
  }

  #takePlaces(): Places {
    const places = this.#inPlace
    this.#inPlace = new Places()
    return places
  }

  #queueCopy(delivery: Delivery<M>): void {
    this.#toCopy.push(delivery)
    this.#bytesToCopy += delivery.bytes
  }

  #takeCopies(count: number): Delivery<M>[] {
    const taken = this.#toCopy.splice(0, count)
    for (const { bytes } of taken) this.#bytesToCopy -= bytes
    return taken
  }

  #gaveBack(count: number): void {
    this.#tally.held -= count
    this.#tally.givenBack += count
  }

  async #copy(batch: Delivery<M>[]): Promise<void> {
    let isAtRisk = false
    const copyOne = async (delivery: Delivery<M>) => {
      const { returns = 0, trail } = delivery
      const result = await this.#copier.send(delivery, this.#queue, {
        returns: returns + (trail?.returns ?? 0),
        lap: this.#lap,
      })
      if (result === 'confirmed') {
        delivery.accept()
        this.#gaveBack(1)
      } else if (result === 'refused') {
        this.#queueCopy(delivery)
        this.isSpent = true
      } else {
        isAtRisk ||= returns * 2 >= (this.#keeping as Keeping).limit
        this.#inPlace.add(delivery)
      }
    }
    await Promise.all(batch.map(copyOne))
    if (!isAtRisk) return
    const cause = 'one cannot be copied intact, and returning it has used half of its delivery limit'
    throw cannotKeep(this.#queue, cause, 'Start a consumer that takes it, use a classic queue')
  }
}
