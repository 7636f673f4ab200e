import type { IMessage, StompHeaders } from '@stomp/stompjs'
import { Alarm, ignore } from '../../src/consume/alarm.ts'
import type { Delivery, Lane, Sink } from '../../src/consume/source.ts'
import { OURS, type StompConnection } from './connection.ts'

export class StompDelivery implements Delivery<IMessage> {
  readonly message: IMessage
  readonly lane: StompLane
  readonly id: number
  readonly bytes: number
  /** stompjs's own closures, which the message loses when a handler gets it. */
  readonly #own: Pick<IMessage, 'ack' | 'nack'> | undefined

  constructor(message: IMessage, lane: StompLane, needsAck: boolean) {
    this.message = message
    this.lane = lane
    this.id = lane.arrived++
    this.bytes = message.binaryBody.length
    if (needsAck) this.#own = { ack: message.ack, nack: message.nack }
  }

  send(verb: 'ack' | 'nack', headers?: StompHeaders): void {
    this.lane.unsettled--
    if (this.lane.isOpen) this.#own?.[verb](headers)
  }

  accept(): void {
    this.send('ack')
  }

  reject(): void {
    this.send('nack', { requeue: 'false' })
  }
}

/** Subscriptions of ours. They give back what they hold only by ending. */
abstract class StompLane implements Lane {
  arrived = 0
  unsettled = 0
  readonly consumers = 0
  protected connection: StompConnection | undefined
  protected isClosed = false
  protected readonly arrival = new Alarm()
  protected readonly sink: Sink<IMessage>
  protected readonly destination: string

  constructor(sink: Sink<IMessage>, destination: string) {
    this.sink = sink
    this.destination = destination
  }

  get isOpen(): boolean {
    return !this.isClosed && this.connection?.isOpen === true
  }

  abstract readonly free: number
  abstract widen(size: number): Promise<void>
  abstract close(): Promise<void>

  protected subscribe(connection: StompConnection, headers: StompHeaders): Promise<void> {
    const onMessage = (message: IMessage) => {
      if (this.isClosed) return
      this.unsettled++
      this.sink.deliver(new StompDelivery(message, this, headers.ack !== 'auto'))
      this.arrival.ring()
    }
    return connection.subscribe(this.destination, onMessage, headers)
  }
}

/** On the user's connection, under the user's own flow control. */
export class InlineLane extends StompLane {
  readonly free = Infinity
  readonly #subscriptions: StompHeaders[]
  #closing: Promise<void> | undefined

  constructor(sink: Sink<IMessage>, destination: string, connection: StompConnection, subscriptions: StompHeaders[]) {
    super(sink, destination)
    this.connection = connection
    this.#subscriptions = subscriptions
  }

  async widen(): Promise<void> {
    await Promise.all(this.#subscriptions.map((headers) => this.subscribe(this.connection as StompConnection, headers)))
  }

  /** The headers are those of the user's UNSUBSCRIBE, which are meant for the first subscription. */
  close(headers?: StompHeaders): Promise<void> {
    this.isClosed = true
    for (const { id = '' } of this.#subscriptions) if (!id.startsWith(OURS)) this.connection?.retired.add(id)
    this.#closing ??= Promise.all(
      this.#subscriptions.map(({ id }, index) => this.connection?.unsubscribe(id as string, index ? {} : headers)),
    ).then(ignore)
    return this.#closing
  }
}

/** On a connection of its own, since RabbitMQ takes messages back only when that ends. */
export class SideLane extends StompLane {
  readonly #main: StompConnection
  readonly #headers: StompHeaders
  #window = 0

  /** With an `id` among the headers, the queue is named after it, and so there can be only one subscription. */
  constructor(sink: Sink<IMessage>, destination: string, main: StompConnection, headers: StompHeaders) {
    super(sink, destination)
    this.#main = main
    this.#headers = headers
  }

  get free(): number {
    return this.#window - this.unsettled
  }

  async connect(shouldRetry: () => boolean): Promise<StompConnection> {
    this.connection = await this.#main.openAnother(() => this.#onLost(), shouldRetry)
    // RabbitMQ keeps the connection open when it cancels a subscription. The next lane learns why.
    this.connection.client.onStompError = ({ headers }) => /cancelled/.test(headers.message ?? '') && this.#onLost()
    return this.connection
  }

  async widen(size: number): Promise<void> {
    const { id } = this.#headers
    if (id !== undefined && this.#window > 0) {
      // What is on its way between the two frames would reach nobody.
      if (this.free > 0) return
      this.connection?.native.unsubscribe(id)
    }
    const connection = this.connection ?? (await this.connect(() => !this.isClosed))
    if (this.isClosed) return connection.close()
    this.#window += size
    const headers = {
      id: connection.newId(),
      ...this.#headers,
      'prefetch-count': String(size === Infinity ? 0 : size),
    }
    await this.subscribe(connection, headers).catch((error) => {
      if (!this.isClosed) throw error
    })
  }

  /** A SUBSCRIBE is the one frame that reaches the queue. Its receipt overtakes deliveries at each step on the way back. */
  async flush(patience: number): Promise<void> {
    if (this.#headers.id === undefined) await Promise.all([this.widen(1), this.widen(1)])
    else await this.arrival.until(() => this.free <= 0, patience)
    if (this.isOpen) await this.connection?.roundTrip().catch(ignore)
  }

  async close(): Promise<void> {
    this.isClosed = true
    await this.connection?.close()
  }

  #onLost(): void {
    if (this.connection && !this.isClosed) this.sink.interrupt()
  }
}
