import { readerOf } from '../evaluate/message-view.ts'
import { isHeaderName } from '../syntax/tree.ts'
import type { Subscription } from './subscription.ts'
import type { Wire } from './wire.ts'

const PATIENCE = 1000

/** RabbitMQ's STOMP drops most typed headers without a trace, so a property that never arrives is worth a warning. */
export class MissingNames<M> {
  readonly #wire: Wire<M>
  readonly #unseen = new Map<string, Subscription<M>>()
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(wire: Wire<M>) {
    this.#wire = wire
  }

  watch(subscription: Subscription<M>): void {
    for (const name of subscription.settings.selector?.names ?? []) {
      if (!isHeaderName(name)) this.#unseen.set(name, subscription)
    }
  }

  see(message: M): void {
    if (this.#unseen.size === 0) return
    for (const name of this.#unseen.keys())
      if (readerOf(this.#wire, name)(message) !== undefined) this.#unseen.delete(name)
    if (this.#unseen.size > 0) this.#timer ??= setTimeout(() => this.report(), PATIENCE)
  }

  /** Warns now of what would be warned of later. */
  report(): void {
    if (this.#timer === undefined) return
    clearTimeout(this.#timer)
    this.#timer = undefined
    for (const [property, subscription] of this.#unseen) {
      const cause = "RabbitMQ's STOMP drops booleans, floating-point numbers and small integers: send it as text"
      subscription.warn(`No message has had the property ${JSON.stringify(property)}. ${cause}`, { property })
    }
    this.#unseen.clear()
  }
}
