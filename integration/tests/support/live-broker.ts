import { setTimeout } from 'node:timers/promises'
import type { Client, IMessage, StompConfig } from '@stomp/stompjs'
import type { Channel, ChannelModel, ConsumeMessage } from 'amqplib'
import type { Connection, ConnectionOptions, Message as RheaMessage } from 'rhea'
import type { BrokerDetails, BrokerName } from '../../launcher/index.ts'
import {
  activate,
  closeAmqplib,
  closeRhea,
  connectAmqplib,
  connectRhea,
  rheaEvent,
  stompClient,
  withReceipt,
} from './clients.ts'
import { collector } from './collector.ts'
import { type Destination, type Kind, type QueueOptions, queueToConsume, spell, uniqueName } from './destinations.ts'
import { jmsProducer, type Sent } from './jms-producer.ts'
import { bodyOf, type TestMessage } from './messages.ts'
import { amqplibProducer, type Producer, rheaProducer, sendByRhea, stompProducer } from './producers.ts'
import type { Protocol } from './protocols.ts'

const producers = { stomp: stompProducer, amqp10: rheaProducer, amqp091: amqplibProducer, jms: jmsProducer }

export type Delivered = IMessage | RheaMessage | ConsumeMessage

/** Bare clients and destinations on one running broker, all of which `close` clears away. */
export class LiveBroker implements AsyncDisposable {
  readonly name: BrokerName
  readonly details: BrokerDetails
  readonly #closers: (() => Promise<void>)[] = []
  readonly #created: Destination[] = []
  readonly #producers = new Map<keyof typeof producers, Producer>()
  #sending: Promise<unknown> = Promise.resolve()

  constructor(details: BrokerDetails) {
    this.name = details.name
    this.details = details
  }

  /** A connected stompjs client. `prepare` gets it before it connects: `live.stomp({}, withSelectors)`. */
  async stomp<Prepared extends Client = Client>(
    config?: StompConfig,
    prepare = (client: Client) => client as Prepared,
  ): Promise<Prepared> {
    const client = prepare(stompClient(this.details, config))
    this.#closers.push(() => client.deactivate())
    await activate(client)
    return client
  }

  /** An open rhea connection. */
  async rhea(options?: Partial<ConnectionOptions>): Promise<Connection> {
    const connection = await connectRhea(this.details, options)
    this.#closers.push(() => closeRhea(connection))
    return connection
  }

  /** An open amqplib connection. */
  async amqplib(): Promise<ChannelModel> {
    const connection = await connectAmqplib(this.details)
    this.#closers.push(() => closeAmqplib(connection))
    return connection
  }

  /** An amqplib channel on a connection of its own. */
  async channel(): Promise<Channel> {
    const connection = await connectAmqplib(this.details)
    const channel = await connection.createChannel()
    // The channel goes first: a connection's close overtakes acknowledgements that are not written yet.
    this.#closers.push(() => closeAmqplib(channel).finally(() => closeAmqplib(connection)))
    return channel
  }

  /** A new durable queue with a name of its own. */
  queue(options?: QueueOptions): Promise<Destination> {
    return this.#create('queue', options)
  }

  /** A new topic with a name of its own. On RabbitMQ it is a routing key of `amq.topic`. */
  topic(): Promise<Destination> {
    return this.#create('topic')
  }

  /** Sends in order, and resolves once the broker has confirmed. `'jms'` is a real Java producer. */
  publish(by: 'jms', destination: Destination, messages: TestMessage[]): Promise<Sent[]>
  publish(by: Protocol | 'jms', destination: Destination, messages: TestMessage[]): Promise<unknown>
  publish(by: Protocol | 'jms', destination: Destination, messages: TestMessage[]): Promise<unknown> {
    const sent = this.#sending.then(async () => {
      let producer = this.#producers.get(by)
      if (!producer?.isOpen()) {
        await producer?.close()
        producer = await producers[by](this.details)
        this.#producers.set(by, producer)
      }
      return producer.send(destination, messages)
    })
    this.#sending = sent.catch(() => {})
    return sent
  }

  /** Subscribes a bare client that takes and acknowledges everything. Resolves with a way to close it. */
  async consume(
    by: Protocol,
    destination: Destination,
    handle: (message: Delivered) => void,
  ): Promise<() => Promise<void>> {
    if (by === 'stomp') {
      const client = await this.stomp()
      const onMessage = (message: IMessage) => {
        message.ack()
        handle(message)
      }
      const headers = { ...destination.stomp.subscribeHeaders, ack: 'client-individual' }
      await withReceipt(client, (receipt) =>
        client.subscribe(destination.stomp.destination, onMessage, { ...headers, ...receipt }),
      )
      return () => client.deactivate()
    }
    if (by === 'amqp10') {
      const connection = await this.rhea()
      const receiver = connection.open_receiver({ source: destination.amqp10.source })
      receiver.on('message', ({ message }) => handle(message))
      await rheaEvent(receiver, 'receiver_open')
      if (!receiver.source?.address) throw new Error(`${this.name} refused a receiver on ${destination.name}`)
      return () => closeRhea(connection)
    }
    const channel = await this.channel()
    const onMessage = (message: ConsumeMessage | null) => {
      if (!message) return
      channel.ack(message)
      handle(message)
    }
    await channel.prefetch(100)
    await channel.consume(await queueToConsume(channel, destination), onMessage, {
      arguments: destination.amqp091.consumeArguments,
    })
    return () => channel.close()
  }

  /**
   * Takes all that is left in a queue, and resolves with the bodies. It knows the end by markers
   * that it sends, so first `disconnect` any consumer that holds messages or could take a marker.
   */
  async drain(queue: Destination): Promise<string[]> {
    if (this.name === 'rabbitmq') await this.#consumersGone(queue)
    const marker = uniqueName('end-of-queue')
    // The lowest priority goes last, and Classic keeps the two delivery modes in separate lines.
    const markers = (['PERSISTENT', 'NON_PERSISTENT'] as const).map((JMSDeliveryMode) => ({
      body: marker,
      headers: { JMSDeliveryMode, JMSPriority: 0 },
    }))
    await this.publish('amqp10', queue, markers)
    const bodies = collector<string>()
    let markersSeen = 0
    const close = await this.consume('amqp10', queue, (message) => {
      if (bodyOf(message) === marker) markersSeen++
      bodies.add(bodyOf(message))
    })
    await bodies.until(() => markersSeen === markers.length, `the end of ${queue.name}`)
    await close()
    // A stream still has the markers of earlier calls.
    return bodies.items.filter((body) => !body.startsWith('end-of-queue'))
  }

  /** Closes every client opened so far, which gives back what they hold. Destinations stay. */
  async disconnect(): Promise<void> {
    await Promise.all(this.#closers.splice(0).map((close) => close()))
  }

  /** Closes the clients and deletes the destinations, except on Classic, whose protocols cannot. */
  async close(): Promise<void> {
    await Promise.all([...this.#producers.values()].map((producer) => producer.close()))
    this.#producers.clear()
    await this.disconnect()
    const created = this.#created.splice(0)
    if (created.length === 0) return
    if (this.name === 'rabbitmq') {
      const channel = await this.channel()
      for (const { kind, name } of created) if (kind === 'queue') await channel.deleteQueue(name)
    } else if (this.name === 'artemis') {
      const application_properties = { _AMQ_ResourceName: 'broker', _AMQ_OperationName: 'deleteAddress' }
      const requests = created.map(({ name }) => ({ application_properties, body: JSON.stringify([name, true]) }))
      await sendByRhea(await this.rhea(), { address: 'activemq.management' }, requests)
    }
    await this.disconnect()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** RabbitMQ answers a DISCONNECT before it has taken back what the connection held, and sends no event when it has. */
  async #consumersGone({ name }: Destination): Promise<void> {
    const connection = await connectAmqplib(this.details)
    const channel = await connection.createChannel()
    for (let tries = 0; tries < 100 && (await channel.checkQueue(name)).consumerCount > 0; tries++) await setTimeout(10)
    await connection.close()
  }

  async #create(kind: Kind, options: QueueOptions = {}): Promise<Destination> {
    const destination = spell(this.name, kind, uniqueName(kind), options)
    if (this.name !== 'rabbitmq') {
      // Attaching a sender creates it.
      await this.publish('amqp10', destination, [])
    } else if (kind === 'queue') {
      const connection = await connectAmqplib(this.details)
      const channel = await connection.createChannel()
      await channel.assertQueue(destination.name, {
        arguments: { 'x-queue-type': options.type ?? 'classic', ...options.arguments },
      })
      await connection.close()
    }
    this.#created.push(destination)
    return destination
  }
}
