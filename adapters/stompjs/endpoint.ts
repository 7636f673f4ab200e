import type { IMessage, StompHeaders } from '@stomp/stompjs'
import type { Broker, Destination, Peer } from '../../src/brokers/broker.ts'
import { artemis, classic, rabbitmq, recognise } from '../../src/brokers/index.ts'
import { ignore } from '../../src/consume/alarm.ts'
import type { Push } from '../../src/consume/durable.ts'
import { badOption } from '../../src/consume/errors.ts'
import { mayAutoDelete } from '../../src/consume/keeping.ts'
import type { Filtering } from '../../src/consume/plan.ts'
import type { QueueFacts } from '../../src/consume/queue-facts.ts'
import type { Sink, Source } from '../../src/consume/source.ts'
import type { Endpoint } from '../../src/consume/subscribe.ts'
import type { Wire } from '../../src/consume/wire.ts'
import { isTopic, storedFilter } from './artemis-management.ts'
import type { StompConnection } from './connection.ts'
import { stompCopier } from './copier.ts'
import { InlineLane, SideLane } from './lane.ts'
import { inspectQueue, isBinding, namesQueueById } from './rabbitmq-queue.ts'
import { wireFor } from './wire.ts'

/** Artemis drops a WebSocket connection at a frame of 64 KiB. */
const LONGEST_SELECTOR = 64_000
const CLASSIC_NAME = 'activemq.subscriptionName'
const companionOf = (name: string): StompHeaders => ({ [CLASSIC_NAME]: `${name}.jms-selector-rest` })

/** Deletes the second subscription that a durable one on Classic may have. The broker objects if there is none. */
export function deleteCompanion(connection: StompConnection, headers: StompHeaders | undefined): void {
  const name = headers?.[CLASSIC_NAME]
  if (name === undefined || !connection.peer || recognise(connection.peer) !== classic) return
  void connection.unsubscribe(connection.newId(), companionOf(name), true)
}

/** One SUBSCRIBE of the user's, and the ways to carry it out. */
export class StompEndpoint implements Endpoint<IMessage> {
  readonly peer: Peer
  readonly destination: Destination
  readonly wire: Wire<IMessage>
  readonly isTopic: Endpoint<IMessage>['isTopic']
  readonly stored: Endpoint<IMessage>['stored']
  readonly #connection: StompConnection
  readonly #broker: Broker
  readonly #headers: StompHeaders
  readonly #onSelected: (message: IMessage) => void
  /** Ends what was sent under the user's own id, at once, so that their next frame comes after it. */
  #unsubscribe: ((headers?: StompHeaders) => Promise<void>) | undefined

  /** The headers have an `id`. */
  constructor(
    connection: StompConnection,
    name: string,
    headers: StompHeaders,
    onSelected: (message: IMessage) => void,
  ) {
    this.peer = connection.peer as Peer
    this.destination = { protocol: 'stomp', name, headers }
    this.wire = wireFor(this.peer)
    this.#connection = connection
    this.#broker = recognise(this.peer)
    this.#headers = headers
    this.#onSelected = onSelected
    if (this.#broker !== artemis) return
    const durableName =
      headers['durable-subscriber-name'] ?? headers['durable-subscription-name'] ?? headers[CLASSIC_NAME]
    this.isTopic = () => isTopic(connection, name, headers['subscription-type'])
    this.stored = () => storedFilter(connection, durableName as string)
  }

  /** Whether the user's own `receipt` header has gone out. */
  get hasSubscribed(): boolean {
    return this.#unsubscribe !== undefined
  }

  readonly obstacleTo = (text: string): string | undefined => {
    if (new TextEncoder().encode(text.replace(/[\\:\r\n]/g, '..')).length > LONGEST_SELECTOR)
      return 'it is too long for a frame'
    const unsendable = { '1.2': /\0/, '1.1': /[\0\r]/ }[this.#version] ?? /[\0\r\n]/
    return unsendable.test(text) ? `STOMP ${this.#version} cannot carry one of its characters` : undefined
  }

  inspect(): Promise<QueueFacts | undefined> {
    return inspectQueue(this.#connection, this.destination.name, this.#headers)
  }

  subscribe(text: string): Promise<void> {
    const connection = this.#connection
    this.#unsubscribe = (headers) => connection.unsubscribe(this.#headers.id as string, headers)
    deleteCompanion(connection, this.#headers)
    return connection.subscribe(this.destination.name, this.#onSelected, { ...this.#headers, ...this.#selector(text) })
  }

  /** `stop` ends our own consumer, if there is one. */
  async unsubscribe(stop: () => Promise<void>, headers: StompHeaders | undefined): Promise<void> {
    if (this.#unsubscribe) return void (await Promise.all([this.#unsubscribe(headers), stop()]))
    await stop()
    const { name } = this.destination
    if (
      this.#broker === rabbitmq &&
      isBinding(name) &&
      rabbitmq.isDurable({ protocol: 'stomp', name, headers: headers ?? {} })
    ) {
      // RabbitMQ deletes a durable subscription only for a connection that is subscribed to it.
      const { receipt: _, ...subscribing } = this.#headers
      const { receipt: __, ...unsubscribing } = headers ?? {}
      await this.#connection.onAnother(async (another) => {
        await another.subscribe(name, ignore, { ...subscribing, ack: 'client-individual', 'prefetch-count': '1' })
        await another.unsubscribe(subscribing.id as string, unsubscribing)
      })
    }
    this.#connection.askForReceipt(headers?.receipt)
  }

  openSource(sink: Sink<IMessage>, filtering: Filtering, push: Push, facts: QueueFacts | undefined): Source<IMessage> {
    const connection = this.#connection
    const { name } = this.destination
    const { id, receipt: _, ...unnamed } = this.#headers
    const source = { copier: stompCopier(connection, this.#broker), close: async () => {} }
    const isAuto = (this.#headers.ack ?? 'auto') === 'auto'
    const ack = isAuto && !filtering.isShared && filtering.unmatched === 'discard' ? 'auto' : 'client-individual'
    if (ack !== 'auto' && this.#version === '1.0') throw badOption('Filtering in the client needs STOMP 1.1 or later')

    if (facts && filtering.isShared && !facts.exclusive) {
      // The broker then refuses a queue that its own default has made another type.
      const type = isBinding(name) && { 'x-queue-type': facts.type }
      const byId = namesQueueById(name, this.#headers)
      const headers = { ...unnamed, ...type, ...(byId && { id }), ack } as StompHeaders
      const window = byId && mayAutoDelete(facts) ? 'fixed' : 'refills'
      const openLane = () => new SideLane(sink, name, connection, headers)
      const openSpareLane = async () => {
        if (!connection.hasRoomForAnother) return undefined
        const lane = openLane()
        const connected = await lane.connect(() => false).catch(ignore)
        return connected ? lane : undefined
      }
      return { ...source, window, openLane, openSpareLane }
    }

    const own = filtering.isShared ? { ...unnamed, id: connection.newId() } : this.#headers
    const subscriptions: StompHeaders[] = [{ ...own, ack, ...this.#selector(push.text) }]
    if (push.rest === undefined) deleteCompanion(connection, this.#headers)
    else {
      const companion = companionOf(this.#headers[CLASSIC_NAME] as string)
      subscriptions.push({ ...unnamed, id: connection.newId(), ack, ...companion, ...this.#selector(push.rest) })
    }
    const openLane = () => {
      const lane = new InlineLane(sink, name, connection, subscriptions)
      if (!filtering.isShared) this.#unsubscribe = (headers) => lane.close(headers)
      return lane
    }
    return { ...source, window: 'fixed', openLane }
  }

  get #version(): string {
    return this.#connection.client.connectedVersion ?? '1.0'
  }

  #selector(text: string | undefined): StompHeaders {
    if (text === undefined) return {}
    // stompjs escapes headers only for 1.2, though brokers expect it from 1.1.
    const escapes: Record<string, string> = { '\\': '\\\\', '\n': '\\n', ':': '\\c' }
    return { selector: this.#version === '1.1' ? text.replace(/[\\\n:]/g, (found) => escapes[found] as string) : text }
  }
}
