import type { ConsumeMessage, Options } from 'amqplib'
import { Alarm, ignore } from '../../src/consume/alarm.ts'
import { Runs } from '../../src/consume/runs.ts'
import type { Lane, Sink } from '../../src/consume/source.ts'
import { ChannelDelivery } from './delivery.ts'
import { call, closeQuietly, type RawChannel, writeNow } from './internals.ts'

export interface LaneSetup {
  queue: string
  options: Options.Consume
  sink: Sink<ConsumeMessage>
  openChannel(): Promise<RawChannel>
  isQuorum: boolean
  /** The queue may be deleted with its last consumer. */
  isAnchored: boolean
}

interface LaneConsumer {
  tag?: string
  isCancelled: boolean
  window: number
  /** Delivery tags. */
  unsettled: Runs
  emptiedAt: number
}

const ANCHOR_PRIORITY = -1000
const MOST_GAPS = 16
const MOST_PREFETCH = 0xffff
/** With room in the window and no delivery for this many milliseconds, none is on its way. */
const QUIET = 50
/** How long a quorum queue may take to apply a settlement, and how often to look whether it has. */
const SETTLING = { longest: 500, poll: 10 }

/** A channel of our own. A consumer's prefetch cannot change, so widening replaces the consumer. */
export class ChannelLane implements Lane {
  readonly #setup: LaneSetup
  readonly #arrival = new Alarm()
  #channel: RawChannel | undefined
  #active: LaneConsumer | undefined
  /** Cancelled ones too, until they have nothing left. */
  #consumers: LaneConsumer[] = []
  #accepted = new Runs()
  #holdsAcks = false
  #lastSettled = -Infinity

  constructor(setup: LaneSetup) {
    this.#setup = setup
  }

  get free(): number {
    return this.#active ? this.#active.window - this.#active.unsettled.size : 0
  }

  get unsettled(): number {
    return this.#consumers.reduce((sum, { unsettled }) => sum + unsettled.size, 0)
  }

  get defersAcks(): boolean {
    return this.#setup.isQuorum && this.#active !== undefined
  }

  get isSettling(): boolean {
    return this.#setup.isQuorum && performance.now() - this.#lastSettled < SETTLING.longest
  }

  get consumers(): number {
    this.#forgetEmptied()
    const lingering = this.#setup.isQuorum ? this.#consumers.filter(({ isCancelled }) => isCancelled).length : 0
    return (this.#active ? 1 : 0) + lingering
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
      for (let seen = -1, rounds = 0; this.free > 0 && consumer.unsettled.size !== seen && rounds < 10; rounds++) {
        seen = consumer.unsettled.size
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
    const { size } = this.#accepted.add(delivery.id)
    if (size === 1) queueMicrotask(() => this.#flush())
    // With gaps between them, waiting saves no frame, and a crash would repeat all that waits.
    else if (this.#accepted.highest - this.#accepted.lowest - size >= MOST_GAPS) this.#flush()
  }

  /** From RabbitMQ 4.3, only `reject` counts towards the delivery limit. */
  refuse(delivery: ChannelDelivery, requeue: boolean, method: 'nack' | 'reject'): void {
    this.#settle(Runs.of(delivery.id), (channel, message) =>
      method === 'nack' ? channel.nack(message, false, requeue) : channel.reject(message, requeue),
    )
  }

  async giveBack(tags: Runs): Promise<void> {
    this.#flush()
    this.#settle(tags, (channel, message, allUpTo) => channel.nack(message, allUpTo, true))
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
    const consumer: LaneConsumer = { isCancelled: false, window, unsettled: new Runs(), emptiedAt: -Infinity }
    this.#forgetEmptied()
    this.#consumers.push(consumer)
    const onMessage = (message: ConsumeMessage | null) => {
      if (!message) return sink.end()
      consumer.unsettled.add(message.fields.deliveryTag)
      sink.deliver(new ChannelDelivery(message, this, queue))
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
    consumer.isCancelled = true
  }

  #forgetEmptied(): void {
    const settledBefore = this.#setup.isQuorum ? performance.now() - SETTLING.longest : Infinity
    this.#consumers = this.#consumers.filter(
      ({ isCancelled, unsettled, emptiedAt }) => !isCancelled || unsettled.size > 0 || emptiedAt > settledBefore,
    )
  }

  #flush(): void {
    if (this.#holdsAcks || this.#accepted.size === 0) return
    const accepted = this.#accepted
    this.#accepted = new Runs()
    this.#settle(accepted, (channel, message, allUpTo) => channel.ack(message, allUpTo))
  }

  /** One frame covers the deliveries that have no other unsettled one before them. The rest go singly. */
  #settle(tags: Runs, send: (channel: RawChannel, message: ConsumeMessage, allUpTo: boolean) => void): void {
    const channel = this.#channel as RawChannel
    let lowestLeft = Infinity
    this.#lastSettled = performance.now()
    for (const consumer of this.#consumers) {
      const { unsettled } = consumer
      if (unsettled.size === 0) continue
      tags.eachRun((first, last) => unsettled.delete(first, last))
      if (unsettled.size === 0) consumer.emptiedAt = this.#lastSettled
      lowestLeft = Math.min(lowestLeft, unsettled.lowest)
    }
    const sendTag = (deliveryTag: number, allUpTo: boolean) =>
      send(channel, { fields: { deliveryTag } } as ConsumeMessage, allUpTo)
    let leading = 0
    const singles: number[] = []
    tags.eachRun((first, last) => {
      if (last < lowestLeft) leading = last
      else for (let tag = first; tag <= last; tag++) singles.push(tag)
    })
    try {
      if (leading > 0) sendTag(leading, true)
      for (const tag of singles) sendTag(tag, false)
      writeNow(channel)
    } catch (error) {
      // The channel has closed, and the broker has them back.
      if ((error as Error).name !== 'IllegalOperationError') throw error
    }
  }
}
