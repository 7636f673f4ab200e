import { Runs } from '../runs.ts'
import type { Delivery, Lane } from '../source.ts'

/** All that it takes to return deliveries to their places: their ids, by lane. The messages themselves are let go. */
export class Places {
  readonly #byLane = new Map<Lane, Runs>()

  get size(): number {
    return [...this.#byLane.values()].reduce((sum, { size }) => sum + size, 0)
  }

  add({ lane, id }: Delivery<unknown>): void {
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
