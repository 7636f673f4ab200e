// One way to drive the three client libraries, bare or wrapped. Sections load it as a bundle.
import * as amqplib from '../../../adapters/amqplib/index.ts'
import * as rhea from '../../../adapters/rhea/index.ts'
import * as stompjs from '../../../adapters/stompjs/index.ts'
import type { BrokerDetails } from '../../../integration/launcher/index.ts'
import {
  activate,
  closeAmqplib,
  closeRhea,
  connectAmqplib,
  connectRhea,
  rheaEvent,
  stompClient,
  withReceipt,
} from '../../../integration/tests/support/clients.ts'
import type { Destination } from '../../../integration/tests/support/destinations.ts'
import type { Protocol } from '../../../integration/tests/support/protocols.ts'
import type { SelectorOptions, SelectorSubscription } from '../../../src/consume/index.ts'

export type Outcome = 'accept' | 'requeue' | 'hold'
export type Handler = (properties: Record<string, unknown>, message: object) => Outcome

export interface Setup {
  broker: BrokerDetails
  protocol: Protocol
  isWrapped: boolean
  prefetch: number
}

export interface Client extends AsyncDisposable {
  /** Resolves once the broker has accepted it. A bare client has no subscription of ours to give, and sends a selector as it is. */
  subscribe(from: Destination, handle: Handler, options?: SelectorOptions): Promise<SelectorSubscription | undefined>
  receive(from: Destination, selector: string): Promise<unknown>
  request(to: Destination, replyTo: Destination): Promise<unknown>
  /** Answers each request, on a bare client. */
  serve(from: Destination, replyTo: Destination): Promise<void>
}

const whenReady = (subscription: SelectorSubscription) => subscription.ready.then(() => subscription)

async function overStomp({ broker, isWrapped, prefetch }: Setup): Promise<Client> {
  const bare = stompClient(broker)
  const client = (await activate(isWrapped ? stompjs.withSelectors(bare) : bare)) as stompjs.SelectorClient
  return {
    async subscribe({ stomp }, handle, options) {
      const headers = { ...stomp.subscribeHeaders, ack: 'client-individual', 'prefetch-count': `${prefetch}` }
      const subscribe = (more?: object) =>
        client.subscribe(
          stomp.destination,
          (message) => {
            const outcome = handle(message.headers, message)
            if (outcome !== 'hold') message[outcome === 'accept' ? 'ack' : 'nack']()
          },
          { ...headers, ...more, ...(!isWrapped && options?.selector && { selector: String(options.selector) }) },
          options,
        )
      return isWrapped ? whenReady(subscribe()) : void (await withReceipt(client, subscribe))
    },
    receive: ({ stomp }, selector) =>
      stompjs.receive(client, stomp.destination, { selector, headers: stomp.subscribeHeaders }),
    request: ({ stomp }, { stomp: replies }) =>
      stompjs.request(
        client,
        stomp.destination,
        { body: 'ping', headers: stomp.sendHeaders },
        { replyTo: replies.destination, headers: replies.subscribeHeaders },
      ),
    serve: ({ stomp }, { stomp: { destination, sendHeaders } }) =>
      withReceipt(client, (receipt) =>
        client.subscribe(
          stomp.destination,
          ({ headers: { 'correlation-id': id = '' } }) =>
            client.publish({ destination, body: 'pong', headers: { ...sendHeaders, 'correlation-id': id } }),
          { ...stomp.subscribeHeaders, ...receipt },
        ),
      ),
    [Symbol.asyncDispose]: () => client.deactivate(),
  }
}

async function overRhea({ broker, isWrapped, prefetch }: Setup): Promise<Client> {
  const bare = await connectRhea(broker)
  const connection = (isWrapped ? rhea.withSelectors(bare) : bare) as rhea.SelectorConnection
  return {
    async subscribe({ amqp10: { source } }, handle, options) {
      const filter = !isWrapped && options?.selector && connection.container.filter.selector(String(options.selector))
      const receiver = connection.open_receiver({
        source: filter ? { ...source, filter } : source,
        autoaccept: false,
        credit_window: prefetch,
        ...options,
      })
      receiver.on('message', ({ message, delivery }) => {
        const outcome = handle(message.application_properties, message)
        if (outcome !== 'hold') delivery[outcome === 'accept' ? 'accept' : 'release']()
      })
      return isWrapped ? whenReady(receiver) : void (await rheaEvent(receiver, 'receiver_open'))
    },
    receive: ({ amqp10 }, selector) => rhea.receive(connection, amqp10.source, { selector }),
    request: ({ amqp10 }, replyTo) =>
      rhea.request(connection, amqp10.target, { body: 'ping' }, { replyTo: replyTo.amqp10.source }),
    async serve({ amqp10: { source } }, { amqp10: { target } }) {
      const sender = connection.open_sender({ target })
      connection
        .open_receiver({ source })
        .on('message', ({ message }) => sender.send({ body: 'pong', correlation_id: message.correlation_id }))
      await rheaEvent(sender, 'sendable')
    },
    [Symbol.asyncDispose]() {
      // RabbitMQ can send a transfer after its close, which a bare rhea raises as an error.
      if (!isWrapped) connection.on('error', () => {})
      return closeRhea(connection)
    },
  }
}

async function overAmqplib({ broker, isWrapped, prefetch }: Setup): Promise<Client> {
  const connection = await connectAmqplib(broker)
  const bare = await connection.createChannel()
  const channel = (isWrapped ? amqplib.withSelectors(bare) : bare) as amqplib.SelectorChannel
  await channel.prefetch(prefetch)
  return {
    async subscribe({ name }, handle, options) {
      const consuming = await channel.consume(
        name,
        (message) => {
          if (!message) return
          const outcome = handle(message.properties.headers ?? {}, message)
          if (outcome !== 'hold') channel[outcome === 'accept' ? 'ack' : 'nack'](message)
        },
        options,
      )
      return isWrapped ? consuming : undefined
    },
    receive: ({ name }, selector) => amqplib.receive(channel, name, { selector }),
    request: ({ name }, replyTo) =>
      amqplib.request(channel, name, { content: Buffer.from('ping') }, { replyTo: replyTo.name }),
    async serve({ name }, replyTo) {
      const answer = (correlationId: string) =>
        channel.sendToQueue(replyTo.name, Buffer.from('pong'), { correlationId })
      await channel.consume(name, (message) => answer(message?.properties.correlationId), { noAck: true })
    },
    [Symbol.asyncDispose]: () => closeAmqplib(channel).then(() => closeAmqplib(connection)),
  }
}

export const connect = (setup: Setup): Promise<Client> =>
  ({ stomp: overStomp, amqp10: overRhea, amqp091: overAmqplib })[setup.protocol](setup)
