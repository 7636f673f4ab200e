import type { Destination, Peer } from '../brokers/broker.ts'
import { rabbitmq, recognise, unknown } from '../brokers/index.ts'
import type { Selector } from '../evaluate/selector.ts'
import type { Push, Stored } from './durable.ts'
import {
  type Decision,
  decide,
  type Filtering,
  failureToKeep,
  type Plan,
  pushdownRequired,
  type Situation,
} from './plan.ts'
import type { QueueFacts } from './queue-facts.ts'
import { Reader } from './reader.ts'
import type { Sink, Source } from './source.ts'
import type { Subscription } from './subscription.ts'
import type { Wire } from './wire.ts'

/** What a client can do about one destination on one connection. */
export interface Endpoint<M> extends Pick<Situation, 'obstacleTo'> {
  peer: Peer
  destination: Destination
  wire: Wire<M>
  /** The protocol itself makes the destination this subscriber's own. */
  isPrivate?: boolean
  /** Asks RabbitMQ about the queue. */
  inspect(): Promise<QueueFacts | undefined>
  /** Asks what the broker holds for this durable subscription. */
  stored?: (() => Promise<Stored | undefined>) | undefined
  /** Asks a broker whose topics cannot be told by their spelling whether this is one. */
  isTopic?: (() => Promise<boolean>) | undefined
  /** The client's own subscription with this selector text. Resolves once the broker has accepted both. */
  subscribe?(text: string): Promise<void>
  openSource(sink: Sink<M>, filtering: Filtering, push: Push, facts: QueueFacts | undefined): Source<M>
}

/** The subscriptions with selectors on one connection. */
export class Subscriber<M> {
  readonly #readers = new Map<string, { reader: Reader<M>; facts: QueueFacts | undefined }>()
  /** Subscriptions that are made together wait for one answer, and so all join before the first delivery. */
  readonly #inspections = new Map<string, Promise<QueueFacts | undefined>>()

  /** The outcome goes to the subscription. Where nothing has to be asked first, it subscribes before returning. */
  async start(subscription: Subscription<M>, endpoint: Endpoint<M>): Promise<void> {
    if (subscription.isOver) return
    const { epoch, settings } = subscription
    const selector = settings.selector as Selector
    const { peer, destination, obstacleTo } = endpoint
    const broker = recognise(peer)
    const isPrivate = endpoint.isPrivate || broker.isPrivate(destination)
    const situation: Situation = { broker, peer, destination, isPrivate, obstacleTo }
    try {
      if (broker === rabbitmq && !isPrivate) situation.facts = await this.#inspect(endpoint)
      if (
        broker.isDurable(destination) &&
        endpoint.stored &&
        /readable|kept/.test(broker.storedSelector(peer.protocol))
      ) {
        situation.stored = await endpoint.stored()
      }
      let decision = decide(settings, selector, situation)
      if (failureToKeep(decision) && endpoint.isTopic && (await endpoint.isTopic())) {
        decision = decide(settings, selector, { ...situation, isPrivate: true })
      }
      // Where the broker may well send nothing but matches, the failure waits for a message that is not one.
      const failure = broker === unknown || decision.push.mayBeStale ? undefined : failureToKeep(decision)
      if (failure) throw failure
      if (subscription.epoch !== epoch) return
      if (decision.push.warning) subscription.warn(decision.push.warning)
      const plan = await this.#carryOut(decision, subscription, endpoint, situation.facts)
      if (subscription.epoch === epoch) subscription.accepted(plan)
    } catch (error) {
      if (subscription.epoch === epoch) subscription.fail(error as Error)
    }
  }

  /** A consumer with no selector has come to this queue, so an unmatched message is no longer ours alone. */
  noteCompany(queue: string): void {
    const shared = this.#readers.get(queue)
    if (shared?.facts) shared.facts = { ...shared.facts, consumers: 1 }
    shared?.reader.noteCompany()
  }

  async #carryOut(
    { plan, push, filtering }: Decision,
    subscription: Subscription<M>,
    endpoint: Endpoint<M>,
    facts: QueueFacts | undefined,
  ): Promise<Plan> {
    if (!filtering) {
      await endpoint.subscribe?.(push.text as string)
      return plan
    }
    const { name } = endpoint.destination
    const key = push.text === undefined ? name : `${name}\n${push.text}`
    let reader = filtering.isShared ? this.#readers.get(key)?.reader : undefined
    if (!reader) {
      const openSource = (sink: Sink<M>) => endpoint.openSource(sink, filtering, push, facts)
      const forget = () => filtering.isShared && this.#readers.delete(key)
      reader = new Reader(endpoint, filtering.keeping, openSource, forget)
      if (filtering.isShared) this.#readers.set(key, { reader, facts })
    }
    await reader.join(subscription, filtering.unmatched)
    if (!reader.source.ignoresFilter) return plan
    const reason = 'The broker did not take the filter'
    if (subscription.settings.pushdown === 'require') throw pushdownRequired(reason)
    return { where: 'client', reason }
  }

  async #inspect(endpoint: Endpoint<M>): Promise<QueueFacts | undefined> {
    const { name } = endpoint.destination
    const known = this.#readers.get(name)
    if (known) return known.facts
    let inspection = this.#inspections.get(name)
    if (!inspection) {
      inspection = endpoint.inspect().finally(() => this.#inspections.delete(name))
      this.#inspections.set(name, inspection)
    }
    return inspection
  }
}
