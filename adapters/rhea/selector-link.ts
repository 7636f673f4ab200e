import type { EventContext, Message, Source, Typed } from 'rhea'
import type { Broker } from '../../src/brokers/broker.ts'
import { type Deferred, deferred } from '../../src/consume/alarm.ts'
import { badOption, closed, refusedByBroker } from '../../src/consume/errors.ts'
import type { Settings } from '../../src/consume/options.ts'
import type { Subscriber } from '../../src/consume/subscribe.ts'
import { type Consumer, NO_SELECTOR, Subscription } from '../../src/consume/subscription.ts'
import { LinkEndpoint, type LinkSource } from './endpoint.ts'
import { selectorIn, tookFilter } from './filter.ts'
import {
  type Attach,
  type Context,
  nativeOf,
  type RawConnection,
  type RawDelivery,
  type RawReceiver,
  type RawSession,
} from './internals.ts'
import type { LinkDelivery } from './lane.ts'
import { toError } from './own-session.ts'

const RECEIVED = 0x23

/**
 * The user's receiver. With a selector, its frames wait for the plan. Where the broker then decides, the link attaches
 * as usual, with a filter. Otherwise it never reaches the wire, and this plays the broker's part for it.
 */
export class SelectorLink implements Consumer<Message> {
  readonly subscription: Subscription<Message>
  readonly #receiver: RawReceiver
  readonly #connection: RawConnection
  readonly #subscriber: Subscriber<Message>
  #source: Source
  #mode: 'unplanned' | 'planning' | 'native' | 'played' | 'ending'
  /** Set while a filter is on its way to the broker. */
  #attaching: (Deferred<void> & { broker: Broker }) | undefined
  /** The link's own frames go to the broker. */
  #isOnWire: boolean
  #isDraining = false
  /** The link ended in a way that rhea reports by itself. */
  #isUnreported = false
  readonly #gone = deferred()
  /** Whether a listener took `receiver_error`. Absent until that has been dispatched. */
  #wasHeard: boolean | undefined

  constructor(receiver: RawReceiver, settings: Settings, subscriber: Subscriber<Message>) {
    this.#receiver = receiver
    this.#connection = receiver.connection as RawConnection
    this.#subscriber = subscriber
    this.#source = (receiver.options.source ?? {}) as Source
    this.#mode = settings.selector ? 'unplanned' : 'native'
    this.#isOnWire = !settings.selector
    this.subscription = new Subscription(settings, this.#source.address ?? '', this)
    const native = nativeOf(receiver)
    receiver.dispatch = (event, context) => {
      if (event !== 'message') return this.#dispatch(event, context as Context)
      if (this.#mode !== 'native') return true
      this.subscription.countSelected()
      return native.dispatch.call(receiver, event, context)
    }
    if (!settings.selector) return
    receiver.set_source = (source) => {
      this.#source = source
    }
    receiver._process = () => {
      if (!this.#isOnWire) this.#process()
      if (this.#isOnWire) native._process.call(receiver)
    }
  }

  /** Resolves once the link has closed. */
  get gone(): Promise<void> {
    return this.#gone.promise
  }

  /** Ends the link, but keeps a durable subscription. */
  async dispose(): Promise<void> {
    const receiver = this.#receiver
    if (receiver.state.local_open) receiver[this.#source.durable ? 'detach' : 'close']()
    if (!this.#connection.is_open()) return this.subscription.close()
    await this.#gone.promise
  }

  /** The connection or the session is closing or lost. On the next one, if any, the plan is made afresh. */
  disconnect(isFinal: boolean): void {
    this.subscription.disconnect(isFinal)
    if (isFinal || !this.#receiver.state.local_open) this.#gone.resolve()
    if (!this.subscription.settings.selector) return
    this.#attaching?.reject(closed())
    this.#attaching = undefined
    this.#isDraining = false
    if (this.#mode === 'played') this.#mode = 'planning'
  }

  /** A new connection is open. */
  replan(): void {
    if (!this.subscription.settings.selector) return
    this.#mode = 'unplanned'
    this.#isOnWire = false
  }

  open(): void {
    if (this.#mode !== 'planning') return
    const receiver = this.#receiver
    this.#mode = 'played'
    receiver.state.remote_opened()
    receiver.remote.attach = (this.subscription.reader?.source as LinkSource | undefined)?.attach
    this.#tell('receiver_open')
    this.subscription.resume()
  }

  credit(): number {
    return this.#mode === 'played' ? this.#receiver.credit : 0
  }

  handle(delivery: LinkDelivery): void {
    const receiver = this.#receiver
    const { message, format } = delivery.context
    const theirs = delivery.context.delivery as RawDelivery
    theirs.link = receiver
    theirs.update = (settled = true, state?: Typed) => {
      theirs.settled = settled
      if (state === undefined ? !settled : state.descriptor?.value === RECEIVED) return
      const how = () => (state ? delivery.update(state) : (delivery.outcome ?? delivery.accept()))
      if (delivery.outcome === undefined) this.subscription.settle(delivery, how)
      else how()
    }
    if (receiver.options.snd_settle_mode === 1) theirs.update(true)
    receiver.credit--
    receiver.delivery_count++
    this.#tell('message', format ? { message, delivery: theirs, format } : { message, delivery: theirs })
  }

  end(error?: Error): void {
    if (this.#isOnWire) {
      this.#mode = 'ending'
      if (this.#receiver.state.remote_open) void this.dispose()
    } else {
      const description = error?.message ?? 'The queue was deleted'
      this.#playDetach({ condition: error ? 'amqp:precondition-failed' : 'amqp:resource-deleted', description }, !error)
    }
  }

  report(error: Error): void {
    void this.#gone.promise.then(() => {
      const receiver = this.#receiver
      this.#wasHeard ??= nativeOf(receiver).dispatch.call(receiver, 'receiver_error', receiver._context({ error }))
      if (!this.#wasHeard) queueMicrotask(() => this.#connection.dispatch('error', error))
    })
  }

  /** Stands in for writing the link's frames. */
  #process(): void {
    const receiver = this.#receiver
    const { state } = receiver
    if (!state.local_open) {
      if (state.need_close() && this.#mode !== 'ending') this.#playDetach(undefined)
    } else if (this.#mode === 'unplanned') {
      if (this.#connection.is_open()) this.#plan()
    } else if (this.#mode === 'played' && receiver.issue_flow) {
      receiver.issue_flow = false
      this.subscription.resume()
      if (receiver.drain && !this.#isDraining) void this.#drain()
    }
  }

  #plan(): void {
    this.#mode = 'planning'
    const { subscription } = this
    const own = selectorIn(this.#source)
    if (own !== undefined && own !== subscription.settings.selector?.text) {
      subscription.fail(badOption('The source has a selector filter of its own. Give the text as selector alone'))
    }
    const attach = (source: Source, broker: Broker) => {
      nativeOf(this.#receiver).set_source.call(this.#receiver, source)
      this.#attaching = { ...deferred(), broker }
      this.#isOnWire = true
      this.#connection._register()
      return this.#attaching.promise
    }
    void this.#subscriber.start(subscription, new LinkEndpoint(this.#receiver, this.#source, attach))
    return
  }

  async #drain(): Promise<void> {
    const receiver = this.#receiver
    this.#isDraining = true
    await this.subscription.reader?.catchUp()
    if (!this.#isDraining || this.#mode !== 'played') return
    this.#isDraining = false
    receiver.credit = 0
    this.#tell('receiver_flow')
    this.#tell('receiver_drained')
  }

  /** Answers as a broker would, once it has the messages back. */
  #playDetach(error: object | undefined, isUnreported = false): void {
    const receiver = this.#receiver
    this.#mode = 'ending'
    void this.subscription.close().then(() => {
      if ((receiver.session as RawSession).links[receiver.name] !== receiver) return this.#gone.resolve()
      receiver.state.remote_opened()
      this.#isUnreported = isUnreported
      queueMicrotask(() => receiver.on_detach({ performative: { error } }))
    })
  }

  #dispatch(event: string, context: EventContext): boolean {
    const receiver = this.#receiver
    const { subscription } = this
    const hasSelector = subscription.settings.selector !== undefined
    if (event === 'receiver_open' && receiver.source) {
      const attaching = this.#attaching
      this.#attaching = undefined
      if (!hasSelector) subscription.accepted(NO_SELECTOR)
      else if (attaching && tookFilter(receiver.remote.attach as Attach, attaching.broker)) {
        this.#mode = 'native'
        attaching.resolve()
      } else attaching?.reject(refusedByBroker("it left the filter out of its answer. Set pushdown to 'never'"))
    }
    if (event === 'receiver_error' && hasSelector) subscription.fail(toError(receiver.error))
    const wasHeard = nativeOf(receiver).dispatch.call(receiver, event, context)
    if (event === 'receiver_close') {
      void subscription.close(receiver.error && toError(receiver.error))
      this.#gone.resolve()
    }
    if (!receiver.error || !hasSelector || this.#isUnreported) return wasHeard
    // The subscription reports the failure, unless someone is waiting for it.
    this.#wasHeard ||= wasHeard
    return true
  }

  /** A listener that throws ends the connection, as it does when rhea itself dispatches. */
  #tell(event: string, more?: object): void {
    const receiver = this.#receiver
    try {
      nativeOf(receiver).dispatch.call(receiver, event, receiver._context(more))
    } catch (error) {
      this.#connection.socket.end()
      this.subscription.disconnect(false)
      queueMicrotask(() => this.#connection.dispatch('error', error as Error))
    }
  }
}
