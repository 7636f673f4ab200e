import type { Message, ReceiverOptions, Source as Terminus } from 'rhea'
import type { Broker, Destination, Peer } from '../../src/brokers/broker.ts'
import { rabbitmq, recognise } from '../../src/brokers/index.ts'
import type { Push, Stored } from '../../src/consume/durable.ts'
import { closed } from '../../src/consume/errors.ts'
import { isAtLeast } from '../../src/consume/keeping.ts'
import type { Filtering } from '../../src/consume/plan.ts'
import type { QueueFacts } from '../../src/consume/queue-facts.ts'
import type { Copier, Sink, Source } from '../../src/consume/source.ts'
import type { Endpoint } from '../../src/consume/subscribe.ts'
import type { Wire } from '../../src/consume/wire.ts'
import { encodedOf } from './encoded.ts'
import { selectorIn, tookFilter, withFilter } from './filter.ts'
import type { Attach, RawConnection, RawReceiver } from './internals.ts'
import { LinkLane } from './lane.ts'
import { Management, queueOf } from './management.ts'
import { Outboxes } from './outbox.ts'
import { isNotFound, OwnSession } from './own-session.ts'
import { SpareConnections } from './spare-connections.ts'
import { wireFor } from './wire.ts'

/** What the rest of an attach frame may take. */
const ATTACH_OVERHEAD = 1024

export interface LinkSource extends Source<Message> {
  /** The broker's answer to our own link, which stands in for one to the user's. */
  attach?: Attach
}

/** One receiver of the user's on one connection, and the ways to carry it out. */
export class LinkEndpoint implements Endpoint<Message> {
  readonly peer: Peer
  readonly broker: Broker
  readonly destination: Destination
  readonly wire: Wire<Message>
  readonly isPrivate: boolean
  readonly #receiver: RawReceiver
  readonly #connection: RawConnection
  readonly #source: Terminus
  readonly #attach: (source: Terminus, broker: Broker) => Promise<void>

  /** `attach` lets the user's own link go to the broker. */
  constructor(receiver: RawReceiver, source: Terminus, attach: (source: Terminus, broker: Broker) => Promise<void>) {
    this.#receiver = receiver
    this.#connection = receiver.connection as RawConnection
    this.#source = source
    this.#attach = attach
    const { product, version } = this.#connection.properties ?? {}
    const capabilities = [source.capabilities ?? []].flat()
    this.peer = { protocol: 'amqp-1.0', product, version }
    this.broker = recognise(this.peer)
    // RabbitMQ consumes whatever the mode, and a durable subscription on a topic is given the mode too.
    const isBrowser = source.distribution_mode === 'copy' && this.broker.browses === true && !source.durable
    this.destination = {
      protocol: 'amqp-1.0',
      name: source.address ?? '',
      capabilities,
      durable: Boolean(source.durable),
      isBrowser,
    }
    this.wire = wireFor(this.peer)
    this.isPrivate = source.dynamic === true
  }

  readonly obstacleTo = (text: string): string | undefined =>
    Buffer.byteLength(text) + ATTACH_OVERHEAD > (this.#connection.max_frame_size ?? Infinity)
      ? 'it is too long for a frame'
      : undefined

  async inspect(): Promise<QueueFacts | undefined> {
    const queue = queueOf(this.destination.name)
    if (queue === undefined || !isAtLeast(this.peer, 4, 0)) return undefined
    const management = new Management(this.#connection)
    try {
      // An old-style address declares its queue, and for any other the broker's refusal says it best.
      const info =
        (await management.describe(queue)) ??
        (await this.#tryLink({ source: this.#source }).then(() => management.describe(queue)))
      // rhea decodes these booleans as 1 and 0.
      return info && { ...info, autoDelete: Boolean(info.auto_delete), consumers: info.consumer_count }
    } finally {
      await management.close()
    }
  }

  /** A link with no source resumes the durable subscription of its name, if there is one. */
  readonly stored = (): Promise<Stored> => {
    const desired_capabilities =
      this.destination.capabilities?.filter((name) => name === 'shared' || name === 'global') ?? []
    return this.#tryLink({ name: this.#receiver.name, desired_capabilities }).then(
      ({ source }) => ({ exists: true, text: selectorIn(source as Terminus) }),
      (error) => (isNotFound(error) ? { exists: false } : Promise.reject(error)),
    )
  }

  subscribe(text: string): Promise<void> {
    return this.#attach(withFilter(this.#source, text, this.broker, this.#connection.container), this.broker)
  }

  openSource(sink: Sink<Message>, { isShared }: Filtering, { text }: Push, facts: QueueFacts | undefined): LinkSource {
    const connection = this.#connection
    const receiver = this.#receiver
    const { properties, desired_capabilities, max_message_size, target } = receiver.options
    const terminus = withFilter(this.#source, text, this.broker, connection.container)
    const ownsName = !isShared || this.destination.durable
    const options = {
      properties,
      desired_capabilities,
      max_message_size,
      target,
      source: terminus,
      name: ownsName ? receiver.name : undefined,
    }
    const outboxes = new Outboxes(connection)
    let management: Management | undefined

    const spares = new SpareConnections(connection, () => sink.interrupt())
    const laneOn = (connection: RawConnection) =>
      new LinkLane({
        connection,
        main: this.#connection,
        sink,
        options: options as ReceiverOptions,
        closesForGood: () => !receiver.state.local_open && receiver.local.detach.closed,
        onAttach: (attach) => {
          source.attach = attach
          source.ignoresFilter = text !== undefined && !tookFilter(attach, this.broker)
        },
        onClosed: () => spares.trim(),
      })
    const openSpareLane = async (mayConnect: boolean) => {
      // Only its own connection can read an exclusive queue.
      const roomy = await spares.withRoom(mayConnect && !facts?.exclusive)
      return roomy && laneOn(roomy)
    }

    const source: LinkSource & { ignoresFilter?: boolean } = {
      window: 'spends',
      copier: this.#copier(outboxes),
      openLane: () => laneOn(connection),
      openSpareLane: facts && isShared ? openSpareLane : undefined,
      async close() {
        spares.close()
        await Promise.all([outboxes.close(), management?.close()])
      },
    }
    if (facts) {
      source.census = async () => {
        management ??= new Management(connection)
        const info = await management.describe(queueOf(this.destination.name) as string)
        if (info) return { ready: info.message_count, consumers: info.consumer_count }
        sink.end()
        throw closed('queue')
      }
    }
    return source
  }

  #copier(outboxes: Outboxes): Copier<Message> {
    // Stock Artemis would otherwise make a topic, which drops what nobody is subscribed to.
    const to = (address: string) => outboxes.to({ address, capabilities: ['queue'] })
    return {
      prepare: async (address) => to(address).opened,
      send: async ({ message }, address, trail) => {
        // RabbitMQ leaves an AMQP 0-9-1 producer's tables out, so a copy cannot stand in for its original.
        // It would also route a copy again by `x-cc`.
        if (trail || (this.broker === rabbitmq && message.message_annotations?.['x-cc'])) return 'unfaithful'
        const bytes = encodedOf(message)
        if (!bytes) return 'unfaithful'
        return (await to(address).send(bytes)) ? 'confirmed' : 'refused'
      },
    }
  }

  /** Attaches with no credit, and detaches again. */
  async #tryLink(options: ReceiverOptions): Promise<Attach> {
    const session = new OwnSession(this.#connection)
    const link = session.openReceiver(options)
    await session.attached(link).finally(() => session.close())
    return link.remote.attach as Attach
  }
}
