import { errorMonitor } from 'node:events'
import type { ConsumeMessage, Options, Replies } from 'amqplib'
import { ignore } from '../../src/consume/alarm.ts'
import { badOption, closed } from '../../src/consume/errors.ts'
import { stateOf } from '../../src/consume/hidden.ts'
import { ourOptions, type SelectorOptions, type Settings, theirOptions, toSettings } from '../../src/consume/options.ts'
import { randomId } from '../../src/consume/random-id.ts'
import { Subscriber } from '../../src/consume/subscribe.ts'
import { type Consumer, NO_SELECTOR, type SelectorSubscription, Subscription } from '../../src/consume/subscription.ts'
import type { ChannelDelivery } from './delivery.ts'
import { endpointFor } from './endpoint.ts'
import { call, type RawChannel, type RawConnection } from './internals.ts'
import { Ledger } from './ledger.ts'

export type Handler = (message: ConsumeMessage | null) => void
export type ConsumeOptions = Options.Consume & SelectorOptions

const INTERNAL_ERROR = 541
const MOST_REMEMBERED = 1024

interface Shared {
  subscriber: Subscriber<ConsumeMessage>
  /** The latest exclusive queues that the broker named. It refuses to be asked about those. */
  serverNamed: Set<string>
  /** The wrapped channels that are open. */
  channels: Set<SelectorChannelState>
}

/** Channels of one connection share their readers, which give back what they hold before the connection closes. */
function sharedOn(connection: RawConnection): Shared {
  return stateOf(connection, 'amqplib', () => {
    const shared: Shared = { subscriber: new Subscriber(), serverNamed: new Set(), channels: new Set() }
    const { close } = connection
    connection.close = (done) => {
      const busy = [...shared.channels].filter((channel) => channel.isBusy)
      // A blocked connection would never confirm the copies.
      if (busy.length === 0 || connection.blocked) return close.call(connection, done)
      const blocked = new Promise((resolve) => connection.once('blocked', resolve))
      Promise.race([Promise.all(busy.map((channel) => channel.closeAll())), blocked])
        .then(() => close.call(connection, done))
        .catch((error) => done?.(error))
    }
    return shared
  })
}

/** The subscriptions of one wrapped channel. */
export class SelectorChannelState {
  defaults: SelectorOptions = {}
  /** What the user last asked of `prefetch`, for each consumer and for the whole channel. */
  readonly prefetch = { each: Infinity, all: Infinity }
  readonly ledger = new Ledger()
  isClosed = false
  readonly #channel: RawChannel
  readonly #shared: Shared
  /** By consumer tag, until they are cancelled. */
  readonly #active = new Map<string, Subscription<ConsumeMessage>>()
  /** Cancelled ones too, while they have messages to settle or to give back. */
  readonly #all = new Set<Subscription<ConsumeMessage>>()

  constructor(channel: RawChannel) {
    this.#channel = channel
    this.#shared = sharedOn(channel.connection)
    this.#shared.channels.add(this)
    let cause: Error = closed('channel')
    channel.on(errorMonitor as never, (error: Error) => {
      cause = error
    })
    channel.once('close', () => void this.close(cause).then(() => this.#shared.channels.delete(this)))
  }

  get isBusy(): boolean {
    return this.#all.size > 0
  }

  async consume(
    queue: string,
    handler: Handler,
    options: ConsumeOptions = {},
  ): Promise<Replies.Consume & SelectorSubscription> {
    const settings = toSettings(ourOptions(this.defaults, options))
    if (!settings.selector) return this.#consumeNatively(queue, handler, theirOptions(options), settings)
    const { consumerTag, subscription } = this.subscribe(queue, handler, theirOptions(options), settings)
    await subscription.ready
    return subscription.decorate({ consumerTag }, () => subscription.cancel())
  }

  subscribe(
    queue: string,
    handler: Handler,
    { consumerTag = `jms-selector-${randomId()}`, noAck, ...options }: Options.Consume,
    settings: Settings,
  ): { consumerTag: string; subscription: Subscription<ConsumeMessage> } {
    if (this.#active.has(consumerTag)) throw badOption(`The consumer tag ${JSON.stringify(consumerTag)} is in use`)
    const channel = this.#channel
    const subscription: Subscription<ConsumeMessage> = new Subscription(settings, queue, {
      handle: (delivery: ChannelDelivery) => {
        delivery.message.fields.consumerTag = consumerTag
        if (noAck) subscription.settle(delivery, () => delivery.accept())
        else this.ledger.addSelected(delivery, subscription)
        this.#callHandler(handler, delivery.message)
      },
      credit: () => (noAck ? Infinity : this.prefetch.all - this.ledger.size),
      end: (error) => {
        this.#active.delete(consumerTag)
        if (!error) this.#callHandler(handler, null)
      },
      report: (error) => channel.emit('error', error),
    } satisfies Consumer<ConsumeMessage>)
    if (!noAck) subscription.prefetch = this.prefetch.each
    this.#active.set(consumerTag, subscription)
    this.#all.add(subscription)
    void subscription.released.then(() => {
      if (this.#active.get(consumerTag) === subscription) this.#active.delete(consumerTag)
      this.#all.delete(subscription)
      this.ledger.forget(subscription)
    })

    // On the user's channel, this waits for their earlier calls, and fails for a missing queue as `consume` would.
    call(channel, 'checkQueue', queue).then(
      (found) =>
        this.#shared.subscriber.start(
          subscription,
          endpointFor(channel, found, options, this.#shared.serverNamed.has(found.queue)),
        ),
      (error) => subscription.close(error),
    )
    return { consumerTag, subscription }
  }

  async assertQueue(queue?: string, options?: Options.AssertQueue): Promise<Replies.AssertQueue> {
    const reply = await call(this.#channel, 'assertQueue', queue as string, options)
    const { serverNamed } = this.#shared
    if (!queue && options?.exclusive) serverNamed.add(reply.queue)
    if (serverNamed.size > MOST_REMEMBERED) serverNamed.delete(serverNamed.values().next().value as string)
    return reply
  }

  async cancel(consumerTag: string): Promise<Replies.Empty> {
    const subscription = this.#active.get(consumerTag)
    if (!subscription) return call(this.#channel, 'cancel', consumerTag)
    this.#active.delete(consumerTag)
    await subscription.cancel()
    return { consumerTag }
  }

  /** A limit for the whole channel means that any settlement can make room for any subscription. */
  resumeAll(): void {
    if (this.prefetch.all < Infinity) for (const subscription of this.#active.values()) subscription.resume()
  }

  /** The user's channel is closing. */
  close(cause?: Error): Promise<void> {
    this.isClosed = true
    return this.closeAll(cause)
  }

  async closeAll(cause?: Error): Promise<void> {
    await Promise.all([...this.#all].map((subscription) => subscription.close(cause)))
  }

  async #consumeNatively(
    queue: string,
    handler: Handler,
    options: Options.Consume,
    settings: Settings,
  ): Promise<Replies.Consume & SelectorSubscription> {
    const subscription = new Subscription<ConsumeMessage>(settings, queue, {
      handle: ignore,
      end: ignore,
      report: ignore,
    })
    const onMessage: Handler = (message) => {
      if (message) subscription.countSelected()
      if (message && !options.noAck) this.ledger.addNative(message)
      return handler(message)
    }
    this.#shared.subscriber.noteCompany(queue)
    const reply = await call(this.#channel, 'consume', queue, onMessage, options)
    subscription.accepted(NO_SELECTOR)
    return subscription.decorate(reply, async () => void (this.isClosed || (await this.cancel(reply.consumerTag))))
  }

  /** A handler that throws has the same effect as on the user's own channel, and none on ours. */
  #callHandler(handler: Handler, message: ConsumeMessage | null): void {
    const channel = this.#channel
    try {
      handler(message)
    } catch (error) {
      if (channel.listenerCount('handler-error') > 0) {
        setImmediate(() => channel.emit('handler-error', error, message ? 'delivery' : 'cancel'))
      } else if (!this.isClosed) {
        void this.close(closed('channel'))
        channel.closeWithError(undefined, 'Error while processing message', INTERNAL_ERROR, error)
      }
    }
  }
}
