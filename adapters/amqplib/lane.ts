import type { ConsumeMessage, Options } from 'amqplib'
import { Alarm, ignore } from '../../src/consume/alarm.ts'
import type { Delivery, Lane, Sink } from '../../src/consume/source.ts'
import { ChannelDelivery } from './delivery.ts'
import { call, closeQuietly, type RawChannel } from './internals.ts'

export interface LaneSetup {
  queue: string
  options: Options.Consume
  sink: Sink<ConsumeMessage>
  openChannel(): Promise<RawChannel>
  isQuorum: boolean
  /** The queue may be deleted with its last consumer. */
  isAnchored: boolean
}

export interface LaneConsumer {
  tag?: string
  window: number
  unsettled: number
  emptiedAt: number
}

const ANCHOR_PRIORITY = -1000
const MOST_PREFETCH = 0xffff
/** With room in the window and no delivery for this many milliseconds, none is on its way. */
const QUIET = 50
/** How long a quorum queue may take to apply a settlement, and how often to look whether it has. */
const SETTLING = { longest: 500, poll: 10 }

/** A channel of our own. A consumer's prefetch cannot change, so widening replaces the consumer. */
export class ChannelLane implements Lane<ConsumeMessage> {
  readonly #setup: LaneSetup
  readonly #arrival = new Alarm()
  /** Delivery tags, in ascending order. */
  readonly #unsettled = new Set<number>()
  #channel: RawChannel | undefined
  #active: LaneConsumer | undefined
  #cancelled: LaneConsumer[] = []
  #accepted: ChannelDelivery[] = []
  #holdsAcks = false
  #lastSettled = -Infinity

  constructor(setup: LaneSetup) {
    this.#setup = setup
  }

  get free(): number {
    return this.#active ? this.#active.window - this.#active.unsettled : 0
  }

  get unsettled(): number {
    return this.#unsettled.size
  }

  get isSettling(): boolean {
    return this.#setup.isQuorum && performance.now() - this.#lastSettled < SETTLING.longest
  }

  get consumers(): number {
    const now = performance.now()
    this.#cancelled = this.#cancelled.filter(
      ({ unsettled, emptiedAt }) => unsettled > 0 || now - emptiedAt < SETTLING.longest,
    )
    return (this.#active ? 1 : 0) + this.#cancelled.length
  }

  async widen(size: number, yielding: boolean): Promise<void> {
    const { priority = 0, arguments: { 'x-priority': given = priority } = {} } = this.#setup.options
    this.#channel ??= await this.#setup.openChannel()
    if (!this.#setup.isAnchored) await this.stop()
    await this.#replaceConsumer(size, yielding ? given - 1 : undefined)
  }

  async stop(): Promise<void> {
    const consumer = this.#active
    if (!consumer) return
    if (this.#setup.isAnchored) return this.#replaceConsumer(1, ANCHOR_PRIORITY)
    if (this.#setup.isQuorum) {
      // What is on its way at a cancel comes back counted and out of order, and each acknowledgement lets in more.
      this.#holdsAcks = true
      for (let seen = -1, rounds = 0; this.free > 0 && consumer.unsettled !== seen && rounds < 10; rounds++) {
        seen = consumer.unsettled
        await this.#arrival.until(() => this.free <= 0, QUIET)
      }
    }
    const cancelling = this.#cancel(consumer)
    this.#holdsAcks = false
    this.#flush()
    await cancelling
    this.#active = undefined
  }

  accept(delivery: ChannelDelivery): void {
    if (this.#accepted.push(delivery) === 1) queueMicrotask(() => this.#flush())
  }

  /** From RabbitMQ 4.3, only `reject` counts towards the delivery limit. */
  refuse(delivery: ChannelDelivery, requeue: boolean, method: 'nack' | 'reject'): void {
    this.#settle([delivery], (channel, message) =>
      method === 'nack' ? channel.nack(message, false, requeue) : channel.reject(message, requeue),
    )
  }

  async giveBack(deliveries: Delivery<ConsumeMessage>[]): Promise<void> {
    this.#flush()
    this.#settle(deliveries as ChannelDelivery[], (channel, message, allUpTo) => channel.nack(message, allUpTo, true))
    await this.#countConsumers()
  }

  async close(): Promise<void> {
    const channel = this.#channel
    if (!channel) return
    this.#holdsAcks = false
    this.#flush()
    // A channel that closes straight after its acknowledgements can take them with it. A quorum queue counts a
    // cancelled consumer until it has applied them.
    while ((await this.#countConsumers()) && this.isSettling) await new Alarm().wait(SETTLING.poll)
    await closeQuietly(channel)
  }

  /** The answer comes once the broker has acted on all that this channel sent before. */
  async #countConsumers(): Promise<number | undefined> {
    return (await call(this.#channel as RawChannel, 'checkQueue', this.#setup.queue).catch(ignore))?.consumerCount
  }

  async #replaceConsumer(window: number, priority: number | undefined): Promise<void> {
    const { queue, options, sink } = this.#setup
    const channel = this.#channel as RawChannel
    const previous = this.#active
    const consumer: LaneConsumer = { window, unsettled: 0, emptiedAt: -Infinity }
    const onMessage = (message: ConsumeMessage | null) => {
      if (!message) return sink.end()
      consumer.unsettled++
      this.#unsettled.add(message.fields.deliveryTag)
      sink.deliver(new ChannelDelivery(message, this, consumer, queue))
      this.#arrival.ring()
    }
    const [, { consumerTag }] = await Promise.all([
      call(channel, 'prefetch', window > MOST_PREFETCH ? 0 : window, false),
      call(channel, 'consume', queue, onMessage, priority === undefined ? options : { ...options, priority }),
    ])
    consumer.tag = consumerTag
    this.#active = consumer
    if (previous) await this.#cancel(previous)
  }

  async #cancel(consumer: LaneConsumer): Promise<void> {
    await call(this.#channel as RawChannel, 'cancel', consumer.tag as string)
    if (this.#setup.isQuorum) this.#cancelled.push(consumer)
  }

  #flush(): void {
    if (this.#holdsAcks || this.#accepted.length === 0) return
    const accepted = this.#accepted
    this.#accepted = []
    this.#settle(accepted, (channel, message, allUpTo) => channel.ack(message, allUpTo))
  }

  /** One frame covers the deliveries that have no other unsettled one before them. The rest go singly. */
  #settle(
    deliveries: ChannelDelivery[],
    send: (channel: RawChannel, message: ConsumeMessage, allUpTo: boolean) => void,
  ): void {
    deliveries.sort((a, b) => a.tag - b.tag)
    let leading = 0
    for (const tag of this.#unsettled) {
      if (tag !== deliveries[leading]?.tag) break
      leading++
    }
    this.#lastSettled = performance.now()
    for (const { tag, consumer } of deliveries) {
      this.#unsettled.delete(tag)
      if (--consumer.unsettled === 0) consumer.emptiedAt = this.#lastSettled
    }
    try {
      for (let index = Math.max(leading - 1, 0); index < deliveries.length; index++) {
        const message = { fields: { deliveryTag: (deliveries[index] as ChannelDelivery).tag } } as ConsumeMessage
        send(this.#channel as RawChannel, message, index < leading)
      }
    } catch (error) {
      // The channel has closed, and the broker has them back.
      if ((error as Error).name !== 'IllegalOperationError') throw error
    }
  }
}
