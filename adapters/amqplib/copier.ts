import type { ConsumeMessage } from 'amqplib'
import { ignore } from '../../src/consume/alarm.ts'
import { timeLeft } from '../../src/consume/expiry.ts'
import { randomId } from '../../src/consume/random-id.ts'
import type { Copier, CopyResult, Delivery, Trail } from '../../src/consume/source.ts'
import { type ChannelDelivery, COPY_HEADER, type CopyRecord } from './delivery.ts'
import { encodedOf } from './encoded.ts'
import { call, onSpareChannel, type RawChannel } from './internals.ts'
import { Outbox } from './outbox.ts'
import { entriesOf, joinProperties, Property, shortText, splitProperties, tableOf, textEntry } from './wire-bytes.ts'

/** `CC` would route the copy again, and the counts are the broker's notes on the original. */
const NOT_COPIED = new Set([COPY_HEADER, 'CC', 'x-delivery-count', 'x-acquired-count'])

/** Publishes copies from the bytes that arrived, since amqplib's decoding and encoding would change values. */
export class ChannelCopier implements Copier<ConsumeMessage> {
  readonly #sibling: RawChannel
  /** By `user-id`: the broker's refusal to let this connection publish with it, if it refuses. */
  readonly #refusals = new Map<string | undefined, Promise<Error | undefined>>()
  #opening: Promise<Outbox> | undefined
  #opened: Outbox | undefined

  constructor(sibling: RawChannel) {
    this.#sibling = sibling
  }

  async prepare(queue: string): Promise<void> {
    await onSpareChannel(this.#sibling, (spare) => call(spare, 'checkQueue', queue))
    const refusal = await this.#refusal(undefined)
    if (refusal) throw refusal
  }

  async send(delivery: Delivery<ConsumeMessage>, queue: string, trail?: Trail): Promise<CopyResult> {
    const { content, properties } = delivery.message
    // RabbitMQ shows only part of what an AMQP 1.0 producer sent, and this is the one sign that it has done so.
    if (properties.type === 'amqp-1.0' || (await this.#refusal(properties.userId))) return 'unfaithful'
    const outbox = await this.#outbox()
    const encoded = copyProperties(delivery as ChannelDelivery, queue, trail)
    if (!outbox.fits(encoded)) return 'unfaithful'
    return (await outbox.send(queue, encoded, content)) ? 'confirmed' : 'refused'
  }

  async close(): Promise<void> {
    await this.#opening?.then((outbox) => outbox.close(), ignore)
  }

  #outbox(): Promise<Outbox> {
    if (!this.#opening || this.#opened?.isUsable === false) {
      this.#opened = undefined
      this.#opening = Outbox.open(this.#sibling).then((outbox) => {
        this.#opened = outbox
        return outbox
      })
    }
    return this.#opening
  }

  /** Tries a message that goes nowhere, since a refusal of a real copy would close the channel with others in flight. */
  #refusal(userId: string | undefined): Promise<Error | undefined> {
    let refusal = this.#refusals.get(userId)
    if (!refusal) {
      refusal = onSpareChannel(this.#sibling, async (spare) => {
        spare.publish('', `jms-selector-${randomId()}`, Buffer.alloc(0), userId === undefined ? {} : { userId })
        return call(spare, 'prefetch', 1, false).then(
          () => undefined,
          (error: Error) => error,
        )
      })
      this.#refusals.set(userId, refusal)
    }
    return refusal
  }
}

function copyProperties({ message, deadline }: ChannelDelivery, queue: string, trail: Trail | undefined): Buffer {
  const { exchange, routingKey } = message.fields
  const { headers, expiration } = message.properties
  const expiry =
    deadline === undefined ? undefined : { original: expiration, deadline, left: String(timeLeft(deadline)) }
  const record: CopyRecord = { queue, exchange, routingKey, cc: headers?.CC, expiry, ...trail }

  const properties = splitProperties(encodedOf(message) as Buffer)
  const kept = [...entriesOf(properties[Property.headers])].filter(([name]) => !NOT_COPIED.has(name))
  properties[Property.headers] = tableOf([
    ...kept.map(([, entry]) => entry),
    textEntry(COPY_HEADER, JSON.stringify(record)),
  ])
  if (expiry) properties[Property.expiration] = shortText(expiry.left)
  return joinProperties(properties)
}
