// A consumer as each client's users write it, with that client's own way to reconnect.
import { once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import type { StompHeaders, StompSubscription } from '@stomp/stompjs'
import type { ChannelModel } from 'amqplib'
import * as amqplibAdapter from 'jms-selector/amqplib'
import * as rheaAdapter from 'jms-selector/rhea'
import * as stompjsAdapter from 'jms-selector/stompjs'
import rhea from 'rhea'
import type { BrokerDetails } from '../../../launcher/index.ts'
import { closeAmqplib, closeRhea, connectAmqplib, rheaOptions, stompClient } from '../../support/clients.ts'
import type { Destination } from '../../support/destinations.ts'
import { bodyOf } from '../../support/messages.ts'
import type { Protocol } from '../../support/protocols.ts'
import type { Taken } from '../../support/wrapped.ts'

const RECONNECT_DELAY = 50
const PREFETCH = 100

/** It can be sent to another process as JSON. */
export interface ConsumerSpec {
  broker: BrokerDetails
  protocol: Protocol
  destination: Destination
  /** The name of the client and of its durable subscription. */
  durable?: string | undefined
  options: Pick<rheaAdapter.SelectorOptions, 'pushdown' | 'maxHold' | 'unmatched'> & { selector: string }
  /** The client gives up on a connection after about two silent seconds. */
  isImpatient?: boolean
}

export interface Listeners {
  handle(message: Taken): unknown
  /** The subscribing call has just been made. */
  subscribing?(): void
  /** The broker has accepted a subscription, on the first connection or a later one. */
  planned(plan: rheaAdapter.Plan): void
  /** The subscription failed for a reason other than its connection's end. */
  failed(error: Error): void
  /** The client has told of the broker's ending the subscription. */
  ended?(how?: 'on reconnecting'): void
}

export interface Consumer {
  /** Those of the latest subscription. */
  counters(): rheaAdapter.Counters | undefined
  /** Channels or sessions on the connection, the user's own one included. */
  channels(): number
  /** Ends the subscription with the client's own call, and keeps the connection. */
  cancel(): Promise<unknown>
  /** amqplib closes its channel first, unless told to go straight for the connection. */
  close(what?: 'connection'): Promise<unknown>
}

export function startConsumer(spec: ConsumerSpec, listeners: Listeners): Consumer {
  const debug = (fields: object) => 'where' in fields && listeners.planned(fields as rheaAdapter.Plan)
  const options = { ...spec.options, logger: { debug, warn() {}, error() {} }, onError: listeners.failed }
  return { stomp: viaStompjs, amqp10: viaRhea, amqp091: viaAmqplib }[spec.protocol](spec, options, listeners)
}

type Start = (spec: ConsumerSpec, options: rheaAdapter.SelectorOptions, listeners: Listeners) => Consumer

const viaStompjs: Start = ({ broker, destination: { stomp }, durable, isImpatient }, options, listeners) => {
  const connectHeaders: StompHeaders = durable ? { 'client-id': durable } : {}
  const heartbeat = isImpatient && { heartbeatIncoming: 1000, discardWebsocketOnCommFailure: true }
  const config = { reconnectDelay: RECONNECT_DELAY, connectHeaders, ...heartbeat }
  const client = stompjsAdapter.withSelectors(stompClient(broker, config))
  const headers = {
    ...stomp.subscribeHeaders,
    ack: 'client-individual',
    [broker.name === 'classic' ? 'activemq.prefetchSize' : 'prefetch-count']: `${PREFETCH}`,
    ...(durable && {
      [broker.name === 'classic' ? 'activemq.subscriptionName' : 'durable-subscription-name']: durable,
    }),
  }
  let subscription: (StompSubscription & stompjsAdapter.SelectorSubscription) | undefined
  client.onStompError = () => listeners.ended?.()
  client.onConnect = () => {
    subscription = client.subscribe(
      stomp.destination,
      (message) => listeners.handle({ body: bodyOf(message), ack: () => message.ack(), requeue: () => message.nack() }),
      headers,
      options,
    )
    listeners.subscribing?.()
  }
  client.activate()
  return {
    counters: () => subscription?.counters,
    channels: () => 1,
    cancel: async () => subscription?.unsubscribe(),
    close: () => client.deactivate(),
  }
}

const viaRhea: Start = ({ broker, destination: { amqp10 }, durable, isImpatient }, options, listeners) => {
  const container = rhea.create_container(durable ? { id: durable } : {})
  for (const event of ['disconnected', 'error', 'connection_error', 'protocol_error']) container.on(event, () => {})
  // Classic refuses a client that is back before it has missed the last connection, and rhea would take that as final.
  const reconnecting = {
    reconnect: RECONNECT_DELAY,
    all_errors_non_fatal: true,
    ...(isImpatient && { idle_time_out: 1000 }),
  }
  const connection = rheaAdapter.withSelectors(container.connect(rheaOptions(broker, reconnecting)))
  const receiver = connection.open_receiver({
    ...options,
    ...(durable && { name: durable }),
    source: { ...amqp10.source, ...(durable && { durable: 2, expiry_policy: 'never' }) },
    autoaccept: false,
    credit_window: PREFETCH,
  })
  receiver.on('receiver_error', () => listeners.ended?.())
  receiver.on('message', ({ message, delivery }) =>
    listeners.handle({ body: bodyOf(message), ack: () => delivery.accept(), requeue: () => delivery.release() }),
  )
  queueMicrotask(() => listeners.subscribing?.())
  return {
    counters: () => receiver.counters,
    channels: () => Object.keys(Reflect.get(connection, 'local_channel_map')).length,
    cancel: async () => receiver[Symbol.asyncDispose](),
    close() {
      // rhea forgets a close that comes between two connections.
      container.on('connection_open', () => connection.close())
      return closeRhea(connection)
    },
  }
}

const viaAmqplib: Start = ({ broker, destination, isImpatient }, options, listeners) => {
  const amqpUrl = `${broker.amqpUrl}${isImpatient ? '?heartbeat=1' : ''}`
  const consumerTag = 'consumer'
  let connection: ChannelModel | undefined
  let channel: amqplibAdapter.SelectorChannel | undefined
  let subscription: amqplibAdapter.Consuming | undefined
  let isClosed = false

  async function consumeUntilClosed(model: ChannelModel): Promise<void> {
    const own = amqplibAdapter.withSelectors(await model.createChannel())
    const closing = new Promise((resolve) => own.on('error', () => {}).once('close', resolve))
    let isOpen = true
    own.once('close', () => {
      isOpen = false
    })
    await own.prefetch(PREFETCH)
    if (isClosed) return
    channel = own
    const consuming = own.consume(
      destination.name,
      (message) =>
        message
          ? listeners.handle({ body: bodyOf(message), ack: () => own.ack(message), requeue: () => own.nack(message) })
          : listeners.ended?.(),
      { ...options, consumerTag },
    )
    listeners.subscribing?.()
    subscription = await consuming.catch((error) => {
      if (error.code === 404) listeners.ended?.('on reconnecting')
      else if (isOpen && error.code !== 'SUBSCRIPTION_CLOSED') listeners.failed(error)
      return undefined
    })
    await closing
  }

  const running = (async () => {
    while (!isClosed) {
      connection = await connectAmqplib({ ...broker, amqpUrl }).catch(() => undefined)
      if (connection) {
        const gone = once(connection, 'close')
        await consumeUntilClosed(connection).catch(() => {})
        await Promise.race([closeAmqplib(connection), gone]).catch(() => {})
      }
      channel = undefined
      if (!isClosed) await delay(RECONNECT_DELAY)
    }
  })()
  return {
    counters: () => subscription?.counters,
    channels: () => Reflect.get(connection?.connection ?? {}, 'channels').filter(Boolean).length - 1,
    cancel: async () => channel?.cancel(consumerTag),
    async close(what) {
      isClosed = true
      if (channel) await closeAmqplib(what ? (connection as ChannelModel) : channel)
      await running
    },
  }
}
