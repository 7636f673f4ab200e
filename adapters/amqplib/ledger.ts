import type { ConsumeMessage, Message } from 'amqplib'
import type { Subscription } from '../../src/consume/subscription.ts'
import type { ChannelDelivery } from './delivery.ts'

/** Far above any tag that a broker reaches, so that ours and the channel's own never meet. */
const FIRST_TAG = 2 ** 48

export type Outcome = (delivery: ChannelDelivery, subscription: Subscription<ConsumeMessage>) => void

interface Entry {
  delivery: ChannelDelivery
  subscription: Subscription<ConsumeMessage>
}

export const accepted: Outcome = (delivery) => delivery.accept()

export const refused =
  (method: 'nack' | 'reject', requeue = true): Outcome =>
  (delivery, { reader }) =>
    delivery.lane.refuse(delivery, requeue && !reader?.isAtLimit(delivery), method)

/**
 * What the user has been given on one channel and not settled, in order. Selected messages really arrive on other
 * channels, so a cumulative call is worked out here, and cannot reach a message that the user never saw.
 */
export class Ledger {
  /** A message that really arrived on the user's channel has no entry. */
  readonly #open = new Map<number, Entry | undefined>()
  #nextTag = FIRST_TAG

  get size(): number {
    return this.#open.size
  }

  /** Gives the message a tag that is good on the user's channel. */
  addSelected(delivery: ChannelDelivery, subscription: Subscription<ConsumeMessage>): void {
    delivery.message.fields.deliveryTag = this.#nextTag
    this.#open.set(this.#nextTag++, { delivery, subscription })
  }

  addNative({ fields }: Message): void {
    this.#open.set(fields.deliveryTag, undefined)
  }

  /** Settles the selected messages that a call covers. Returns the tag that the channel itself must still be given. */
  settle(tag: number, allUpTo: boolean | undefined, outcome: Outcome): number | undefined {
    let native = tag < FIRST_TAG ? tag : undefined
    if (!allUpTo) this.#settleOne(tag, outcome)
    else if (this.#open.has(tag)) {
      const tags = []
      for (const earlier of this.#open.keys()) {
        if (earlier < FIRST_TAG) native = earlier
        tags.push(earlier)
        if (earlier === tag) break
      }
      for (const earlier of tags) this.#settleOne(earlier, outcome)
    }
    return native
  }

  settleAll(outcome: Outcome): void {
    for (const tag of [...this.#open.keys()]) this.#settleOne(tag, outcome)
  }

  forget(subscription: Subscription<ConsumeMessage>): void {
    for (const [tag, entry] of this.#open) if (entry?.subscription === subscription) this.#open.delete(tag)
  }

  #settleOne(tag: number, outcome: Outcome): void {
    const entry = this.#open.get(tag)
    this.#open.delete(tag)
    entry?.subscription.settle(entry.delivery, outcome)
  }
}
