import type { Message, Typed } from 'rhea'
import type { Subscription } from '../../src/consume/subscription.ts'
import type { LinkSource } from './endpoint.ts'
import { nativeOf, type RawConnection, type RawDelivery, type RawReceiver } from './internals.ts'
import type { LinkDelivery } from './lane.ts'

/** The one delivery state that is not an outcome. */
const RECEIVED = 0x23

/** Plays the broker's part, on one connection, for a receiver whose messages come through a link of ours. */
export class PlayedLink {
  readonly #receiver: RawReceiver
  readonly #subscription: Subscription<Message>
  #isDraining = false

  constructor(receiver: RawReceiver, subscription: Subscription<Message>) {
    this.#receiver = receiver
    this.#subscription = subscription
  }

  open(): void {
    const receiver = this.#receiver
    receiver.state.remote_opened()
    receiver.remote.attach = (this.#subscription.reader?.source as LinkSource | undefined)?.attach
    this.#tell('receiver_open')
    this.flow()
  }

  /** The user has given credit, or asked for a drain. */
  flow(): void {
    this.#receiver.issue_flow = false
    this.#subscription.resume()
    if (this.#receiver.drain && !this.#isDraining) void this.#drain()
  }

  deliver(delivery: LinkDelivery): void {
    const receiver = this.#receiver
    const { message, format } = delivery.context
    const theirs = delivery.context.delivery as RawDelivery
    theirs.link = receiver
    theirs.update = (settled = true, state?: Typed) => {
      theirs.settled = settled
      if (state ? state.descriptor?.value === RECEIVED : !settled) return
      if (delivery.outcome === undefined) this.#subscription.settle(delivery, () => delivery.update(state))
      else if (state) delivery.update(state)
    }
    if (receiver.options.snd_settle_mode === 1) theirs.update(true)
    receiver.credit--
    receiver.delivery_count++
    this.#tell('message', format ? { message, delivery: theirs, format } : { message, delivery: theirs })
  }

  async #drain(): Promise<void> {
    const { epoch, reader } = this.#subscription
    this.#isDraining = true
    await reader?.catchUp()
    if (this.#subscription.epoch !== epoch) return
    this.#isDraining = false
    this.#receiver.credit = 0
    this.#tell('receiver_flow')
    this.#tell('receiver_drained')
  }

  /** A listener that throws ends the connection, as it does when rhea itself dispatches. */
  #tell(event: string, more?: object): void {
    const receiver = this.#receiver
    try {
      nativeOf(receiver).dispatch.call(receiver, event, receiver._context(more))
    } catch (error) {
      const connection = receiver.connection as RawConnection
      connection.socket.end()
      this.#subscription.disconnect('reconnecting')
      queueMicrotask(() => connection.dispatch('error', error as Error))
    }
  }
}
