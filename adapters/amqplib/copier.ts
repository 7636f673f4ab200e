import type { ConsumeMessage } from 'amqplib'
import { timeLeft } from '../../src/consume/expiry.ts'
import { randomId } from '../../src/consume/random-id.ts'
import type { Copier, CopyResult, Delivery, Trail } from '../../src/consume/source.ts'
import { type ChannelDelivery, COPY_HEADER, type CopyRecord } from './delivery.ts'
import { encodedOf } from './encoded.ts'
import { call, HEADER_FRAME, Method, onSpareChannel, type RawChannel } from './internals.ts'
import { entriesOf, joinProperties, Property, shortText, splitProperties, tableOf, textEntry } from './wire-bytes.ts'

/** `CC` would route the copy again, and the counts are the broker's notes on the original. */
const NOT_COPIED = new Set([COPY_HEADER, 'CC', 'x-delivery-count', 'x-acquired-count'])

/** Publishes copies from the bytes that arrived, since amqplib's decoding and encoding would change values. */
export class ChannelCopier implements Copier<ConsumeMessage> {
  readonly #sibling: RawChannel
  readonly #openChannel: () => Promise<RawChannel>
  /** By `user-id`: the broker's refusal to let this connection publish with it, if it refuses. */
  readonly #refusals = new Map<string | undefined, Promise<Error | undefined>>()
  #confirming: Promise<RawChannel> | undefined
  #wasReturned = false

  constructor(sibling: RawChannel, openChannel: () => Promise<RawChannel>) {
    this.#sibling = sibling
    this.#openChannel = openChannel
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
    const channel = await this.#channel()
    const header = headerFrame(channel.ch, content.length, copyProperties(delivery as ChannelDelivery, queue, trail))
    if (header.length > channel.connection.frameMax) return 'unfaithful'

    return new Promise((resolve, reject) => {
      channel.sendImmediately(Method.basicPublish, { exchange: '', routingKey: queue, mandatory: true })
      channel.connection.channels[channel.ch]?.buffer.write(header)
      channel.connection.sendContent(channel.ch, content)
      channel.pushConfirmCallback((error) => {
        // A return comes before its confirm, and does not say which message it was.
        if (this.#wasReturned) reject(new Error('the queue no longer exists'))
        else resolve(error ? 'refused' : 'confirmed')
      })
    })
  }

  #channel(): Promise<RawChannel> {
    this.#confirming ??= this.#openChannel().then(async (channel) => {
      channel.on('return', () => {
        this.#wasReturned = true
      })
      await call(channel, 'rpc', Method.confirmSelect, { nowait: false }, Method.confirmSelectOk)
      return channel
    })
    return this.#confirming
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

function headerFrame(channel: number, bodySize: number, properties: Buffer): Buffer {
  const frame = Buffer.alloc(HEADER_FRAME.propertiesAt + properties.length + 1)
  frame.writeUInt8(HEADER_FRAME.type, 0)
  frame.writeUInt16BE(channel, 1)
  frame.writeUInt32BE(frame.length - 8, 3)
  frame.writeUInt16BE(HEADER_FRAME.basicClass, 7)
  frame.writeBigUInt64BE(BigInt(bodySize), 11)
  properties.copy(frame, HEADER_FRAME.propertiesAt)
  frame.writeUInt8(HEADER_FRAME.end, frame.length - 1)
  return frame
}
