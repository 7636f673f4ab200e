import type { Channel, ChannelModel, ConfirmChannel, ConsumeMessage, Options, Replies } from 'amqplib'
import type * as callbacks from 'amqplib/callback_api'
import { stateOf } from '../../src/consume/hidden.ts'
import { type SelectorOptions, toSettings } from '../../src/consume/options.ts'
import { alwaysSelecting, type Port, type WaitOptions } from '../../src/consume/port.ts'
import { type Messages, type MessagesOptions, messagesFrom, receiveFrom } from '../../src/consume/pull.ts'
import { type RequestOptions, Requests } from '../../src/consume/request.ts'
import type { SelectorSubscription } from '../../src/consume/subscription.ts'
import type { Selector } from '../../src/evaluate/selector.ts'
import type { ConsumeOptions, Handler } from './selector-channel.ts'
import { toJms } from './wire.ts'
import { stateOfChannel, wrapChannel, wrapModel } from './wrap.ts'

export * from '../../src/consume/index.ts'
export type { ConsumeOptions }
export { toJms }

/** What `consume` gives on a wrapped channel. Disposing of it cancels the consumer. */
export type Consuming = Replies.Consume & SelectorSubscription

export type SelectorChannel<C extends Channel = Channel> = {
  consume(queue: string, onMessage: Handler, options?: ConsumeOptions): Promise<Consuming>
  /** Binds a queue to a headers exchange so that it gets all that the selector matches, and as little else as can be. */
  bindSelector(queue: string, headersExchange: string, selector: string | Selector): Promise<Replies.Empty>
} & C

export type SelectorCallbackChannel<C extends callbacks.Channel = callbacks.Channel> = {
  consume(
    queue: string,
    onMessage: Handler,
    options?: ConsumeOptions,
    callback?: (error: Error, ok: Consuming) => void,
  ): void
  bindSelector(
    queue: string,
    headersExchange: string,
    selector: string | Selector,
    callback?: (error: Error | null) => void,
  ): void
} & C

type Model = Pick<ChannelModel, 'createChannel' | 'createConfirmChannel'>

export type SelectorModel<M extends Model = ChannelModel> = {
  createChannel(...options: Parameters<M['createChannel']>): Promise<SelectorChannel>
  createConfirmChannel(...options: Parameters<M['createConfirmChannel']>): Promise<SelectorChannel<ConfirmChannel>>
} & M

/**
 * Lets `consume` take a `selector`, on this channel or on each one that this connection makes. It returns the same object.
 * Wrap a channel before calling its `prefetch`, which cannot be read back.
 *
 * @example
 * const channel = withSelectors(await connection.createChannel())
 * await channel.consume('orders', onOrder, { selector: 'orderCost >= 1000' })
 */
export function withSelectors<C extends Channel>(channel: C, defaults?: SelectorOptions): SelectorChannel<C>
export function withSelectors<C extends callbacks.Channel>(
  channel: C,
  defaults?: SelectorOptions,
): SelectorCallbackChannel<C>
export function withSelectors<M extends Model>(connection: M, defaults?: SelectorOptions): SelectorModel<M>
export function withSelectors(target: object, defaults?: SelectorOptions): object {
  if ('createChannel' in target) wrapModel(target, defaults)
  else if ('rpc' in target) wrapChannel(target, defaults)
  else throw new TypeError("withSelectors takes amqplib's own channel or connection")
  return target
}

type AnyChannel = Channel | callbacks.Channel

function portOf(channel: AnyChannel, queue: string): Port<ConsumeMessage> {
  const state = stateOfChannel(channel)
  return {
    open(options, prefetch, onMessage) {
      const settings = toSettings(alwaysSelecting(state.defaults, options))
      const { subscription } = state.subscribe(queue, (message) => message && onMessage(message), {}, settings)
      subscription.prefetch = prefetch
      return { subscription, close: () => subscription.close() }
    },
    accept: (message) => channel.ack(message),
  }
}

/** Waits for one matching message, and acknowledges it. Every other stays in the queue. */
export function receive(channel: AnyChannel, queue: string, options: WaitOptions = {}): Promise<ConsumeMessage> {
  return receiveFrom(portOf(channel, queue), options)
}

/** The matching messages, as the loop asks for them. Acknowledge each with `channel.ack`. */
export function messages(channel: AnyChannel, queue: string, options: MessagesOptions = {}): Messages<ConsumeMessage> {
  return messagesFrom(portOf(channel, queue), options)
}

/** Sends a message to a queue, and resolves with the reply that has its correlation id. */
export async function request(
  channel: AnyChannel,
  queue: string,
  { content, ...properties }: Options.Publish & { content: Buffer },
  { replyTo = properties.replyTo as string, ...options }: Partial<RequestOptions> = {},
): Promise<ConsumeMessage> {
  return stateOf(channel, 'requests', () => new Requests<ConsumeMessage>()).request(
    {
      replyTo,
      replies: portOf(channel, replyTo),
      correlationIdOf: (reply) => toJms(reply).headers.JMSCorrelationID,
      correlationId: properties.correlationId,
      send: (correlationId) => void channel.sendToQueue(queue, content, { ...properties, correlationId, replyTo }),
    },
    options,
  )
}
