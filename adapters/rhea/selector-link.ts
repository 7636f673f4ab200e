import type { Message, Source } from 'rhea'
import type { Broker } from '../../src/brokers/broker.ts'
import { type Deferred, deferred } from '../../src/consume/alarm.ts'
import { badOption, closed, refusedByBroker } from '../../src/consume/errors.ts'
import type { Settings } from '../../src/consume/options.ts'
import type { Subscriber } from '../../src/consume/subscribe.ts'
import type { Fate } from '../../src/consume/subscription.ts'
import { LinkEndpoint } from './endpoint.ts'
import { selectorIn, tookFilter } from './filter.ts'
import {
  type Attach,
  type Context,
  isTerminus,
  nativeOf,
  type RawConnection,
  type RawReceiver,
  type RawSession,
  stayClosed,
} from './internals.ts'
import type { LinkDelivery } from './lane.ts'
import { Link } from './link.ts'
import { toError } from './own-session.ts'
import { PlayedLink } from './played-link.ts'

/** Where a receiver stands on the current connection. Only `attaching`, `attached` and `detaching` reach the wire. */
type State =
  | { is: 'unplanned' | 'planning' | 'attached' | 'detaching' | 'ending' }
  | { is: 'attaching'; broker: Broker; answer: Deferred<void> }
  | { is: 'played'; link: PlayedLink }

/**
 * A receiver with a selector. Its frames wait for the plan. Where the broker then decides, the link attaches as usual,
 * with a filter. Otherwise it never reaches the wire.
 */
export class SelectorLink extends Link {
  readonly #subscriber: Subscriber<Message>
  #state: State = { is: 'unplanned' }
  /** Whether a listener took `receiver_error`. Absent until the subscription has failed with that event. */
  #wasHeard: boolean | undefined
  #hasFailed = false

  constructor(receiver: RawReceiver, settings: Settings, subscriber: Subscriber<Message>) {
    super(receiver, settings, {
      open: () => this.#play(),
      credit: () => (this.#state.is === 'played' ? receiver.credit : 0),
      handle: (delivery: LinkDelivery) => this.#state.is === 'played' && this.#state.link.deliver(delivery),
      end: (error) => this.#end(error),
      report: (error) => void this.closed.then(() => this.#report(error)),
    })
    this.#subscriber = subscriber
    stayClosed(receiver)
    const native = nativeOf(receiver)
    receiver.set_source = (source) => {
      this.source = source
    }
    receiver._process = () => {
      if (!this.#isOnWire) this.#process()
      // Artemis answers neither an attach nor a detach that comes straight after it.
      else if (this.#state.is !== 'attaching') native._process.call(receiver)
    }
    receiver.dispatch = (event, context) => {
      if (event !== 'message') return this.#dispatch(event, context as Context)
      // After a close, an outcome would follow the detach, and the message would come again.
      const isWanted = receiver.state.local_open || (context as Context).delivery?.remote_settled
      if (this.#state.is !== 'attached' || !isWanted) return true
      this.subscription.countSelected()
      return native.dispatch.call(receiver, event, context)
    }
  }

  get #connection(): RawConnection {
    return this.receiver.connection as RawConnection
  }

  get #isOnWire(): boolean {
    const { is } = this.#state
    return is === 'attached' || is === 'attaching' || is === 'detaching'
  }

  override disconnect(fate: Fate): void {
    super.disconnect(fate)
    if (this.#state.is === 'attaching') this.#state.answer.reject(closed())
    // The next connection may lead to another broker.
    this.#state = { is: this.subscription.isOver ? 'ending' : 'unplanned' }
    this.receiver._incomplete = undefined
  }

  /** Stands in for writing the link's frames. */
  #process(): void {
    const { receiver } = this
    const state = this.#state
    if (!receiver.state.local_open) {
      if (receiver.state.need_close() && state.is !== 'ending') this.#playDetach(undefined)
    } else if (state.is === 'unplanned' && receiver.connection.is_open()) this.#plan()
    else if (state.is === 'played' && receiver.issue_flow) state.link.flow()
  }

  #plan(): void {
    const { subscription, receiver } = this
    this.#state = { is: 'planning' }
    const own = selectorIn(this.source)
    if (own !== undefined && own !== subscription.settings.selector?.text) {
      subscription.fail(badOption('The source has a selector filter of its own. Give the text as selector alone'))
    }
    const attach = (source: Source, broker: Broker) => {
      const answer = deferred()
      nativeOf(receiver).set_source.call(receiver, source)
      this.#state = { is: 'attaching', broker, answer }
      if (receiver.state.local_open) nativeOf(receiver)._process.call(receiver)
      else this.#playDetach(undefined)
      return answer.promise
    }
    void this.#subscriber.start(subscription, new LinkEndpoint(receiver, this.source, attach))
  }

  #play(): void {
    if (this.#state.is !== 'planning') return
    const link = new PlayedLink(this.receiver, this.subscription)
    this.#state = { is: 'played', link }
    link.open()
  }

  #end(error: Error | undefined): void {
    this.#hasFailed = error !== undefined
    if (this.#isOnWire) {
      this.#state = { is: 'detaching' }
      if (this.receiver.state.remote_open) void this.dispose()
      this.#connection._register()
    } else if (error) this.#playDetach({ condition: 'amqp:precondition-failed', description: error.message })
    else this.#playDetach({ condition: 'amqp:resource-deleted', description: 'The queue was deleted' })
  }

  /** Answers as a broker would, once it has the messages back. */
  #playDetach(error: object | undefined): void {
    const { receiver } = this
    this.#state = { is: 'ending' }
    void this.subscription.close().then(() => {
      if ((receiver.session as RawSession).links[receiver.name] !== receiver) return this.closing.resolve()
      receiver.state.remote_opened()
      // Out of the promise's reach, since a listener may throw.
      queueMicrotask(() => receiver.on_detach({ performative: { error } }))
    })
  }

  #dispatch(event: string, context: Context): boolean {
    const { receiver } = this
    const state = this.#state
    if (event === 'receiver_open' && state.is === 'attaching' && isTerminus(receiver.source)) {
      if (tookFilter(receiver.remote.attach as Attach, state.broker)) {
        this.#state = { is: 'attached' }
        state.answer.resolve()
      } else state.answer.reject(refusedByBroker("it left the filter out of its answer. Set pushdown to 'never'"))
      this.#connection._register()
    }
    if (event === 'receiver_error') this.subscription.fail(toError(receiver.error))
    const wasHeard = nativeOf(receiver).dispatch.call(receiver, event, context)
    if (!receiver.error || !this.#hasFailed) return wasHeard
    // rhea would raise an error that nobody heard. The subscription does so itself, unless someone awaits `ready`.
    this.#wasHeard ||= wasHeard
    return true
  }

  #report(error: Error): void {
    const { receiver } = this
    this.#wasHeard ??= nativeOf(receiver).dispatch.call(receiver, 'receiver_error', receiver._context({ error }))
    if (!this.#wasHeard) queueMicrotask(() => this.#connection.dispatch('error', error))
  }
}
