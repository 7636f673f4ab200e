import { Runs } from '../runs.ts'
import type { Delivery, Lane } from '../source.ts'

/** All that it takes to return deliveries to their places: their ids, by lane. The messages themselves are let go. */
export class Places {
  size = 0
  readonly #byLane = new Map<Lane, Runs>()

  add({ lane, id }: Delivery<unknown>): void {
    this.size++
    if (!this.#byLane.get(lane)?.add(id)) this.#byLane.set(lane, Runs.of(id))
  }

  addAll(deliveries: Iterable<Delivery<unknown>>): this {
    for (const delivery of deliveries) this.add(delivery)
    return this
  }

  on(lane: Lane): Runs | undefined {
    return this.#byLane.get(lane)
  }
}
