// One way to subscribe through any of the three adapters, so that a test can put the same case to each.
import type { Client } from '@stomp/stompjs'
import type { Channel } from 'amqplib'
import * as amqplib from 'jms-selector/amqplib'
import * as rhea from 'jms-selector/rhea'
import * as stompjs from 'jms-selector/stompjs'
import type { Connection } from 'rhea'
import { closeAmqplib, closeRhea } from './clients.ts'
import { type Collector, collector } from './collector.ts'
import { type Destination, queueToConsume } from './destinations.ts'
import type { LiveBroker } from './live-broker.ts'
import { bodyOf } from './messages.ts'
import type { Protocol } from './protocols.ts'

export interface Taken {
  body: string
  ack(): void
  requeue(): void
}

export interface TakeOptions extends stompjs.SelectorOptions {
  prefetch?: number
  /** Default: acknowledges at once. */
  handle?(message: Taken): void
}

export interface Taking extends stompjs.SelectorSubscription {
  /** The bodies that the handler got. */
  bodies: Collector<string>
}

export interface Wrapped {
  subscribe(destination: Destination, options: TakeOptions): Promise<Taking>
  close(): Promise<void>
}

type Subscribe = (
  destination: Destination,
  options: TakeOptions,
  handle: (message: Taken) => void,
) => Promise<stompjs.SelectorSubscription>

const viaStomp =
  (client: stompjs.SelectorClient): Subscribe =>
  async ({ stomp }, { prefetch, ...options }, handle) =>
    client.subscribe(
      stomp.destination,
      (message) => handle({ body: bodyOf(message), ack: () => message.ack(), requeue: () => message.nack() }),
      { ...stomp.subscribeHeaders, ack: 'client-individual', ...(prefetch && { 'prefetch-count': `${prefetch}` }) },
      options,
    )

const viaRhea =
  (connection: rhea.SelectorConnection): Subscribe =>
  async ({ amqp10 }, { prefetch, handle: _, ...options }, handle) => {
    const credit = prefetch ? { credit_window: 0 } : {}
    const receiver = connection.open_receiver({ source: amqp10.source, autoaccept: false, ...credit, ...options })
    if (prefetch) receiver.on('receiver_open', () => receiver.add_credit(prefetch))
    return receiver.on('message', ({ message, delivery }) => {
      const settle = (outcome: 'accept' | 'release') => () => {
        delivery[outcome]()
        if (prefetch) receiver.add_credit(1)
      }
      handle({ body: bodyOf(message), ack: settle('accept'), requeue: settle('release') })
    })
  }

const viaAmqplib =
  (channel: amqplib.SelectorChannel): Subscribe =>
  async (
    destination,
    { prefetch = 'x-stream-offset' in destination.amqp091.consumeArguments ? 100 : 0, ...options },
    handle,
  ) => {
    await channel.prefetch(prefetch)
    return channel.consume(
      await queueToConsume(channel, destination),
      (message) =>
        message &&
        handle({ body: bodyOf(message), ack: () => channel.ack(message), requeue: () => channel.nack(message) }),
      { arguments: destination.amqp091.consumeArguments, ...options },
    )
  }

async function connect(live: LiveBroker, protocol: Protocol): Promise<[Subscribe, () => Promise<void>]> {
  if (protocol === 'stomp') {
    const client = await live.stomp({}, stompjs.withSelectors<Client>)
    return [viaStomp(client), () => client.deactivate()]
  }
  if (protocol === 'amqp10') {
    const connection = rhea.withSelectors<Connection>(await live.rhea())
    return [viaRhea(connection), () => closeRhea(connection)]
  }
  const channel = amqplib.withSelectors<Channel>(await live.channel())
  return [viaAmqplib(channel), () => closeAmqplib(channel)]
}

/** A wrapped client on a connection of its own. Its `subscribe` resolves once the subscription is ready. */
export async function wrapped(live: LiveBroker, protocol: Protocol): Promise<Wrapped> {
  const [subscribe, close] = await connect(live, protocol)
  return {
    close,
    async subscribe(destination, options) {
      const bodies = collector<string>()
      const { handle = (message) => message.ack() } = options
      const subscription = await subscribe(destination, options, (message) => {
        handle(message)
        bodies.add(message.body)
      })
      await subscription.ready
      return Object.assign(subscription, { bodies })
    },
  }
}

/** Subscribes through a wrapped client of its own. */
export async function take(
  live: LiveBroker,
  protocol: Protocol,
  destination: Destination,
  options: TakeOptions,
): Promise<Taking> {
  return (await wrapped(live, protocol)).subscribe(destination, options)
}

/** Messages whose body is their number, and whose `k` is the text that `kind` gives. Text reaches every protocol. */
export const numbered = (count: number, kind: (number: number) => unknown, first = 0) =>
  Array.from({ length: count }, (_, index) => ({
    body: `${first + index}`,
    headers: { JMSDeliveryMode: 'PERSISTENT' as const },
    properties: { k: String(kind(first + index)) },
  }))

export const bodiesOf = (
  messages: ReturnType<typeof numbered>,
  wanted: (kind: string) => boolean = () => true,
): string[] => messages.filter(({ properties }) => wanted(properties.k)).map(({ body }) => body)

export const inOrder = (bodies: string[]): string[] => bodies.toSorted((a, b) => Number(a) - Number(b))
