import type { Destination, Peer } from '../brokers/broker.ts'
import { rabbitmq } from '../brokers/index.ts'
import { deferred, ignore } from './alarm.ts'
import { newTally } from './counters.ts'
import { Dispatcher } from './dispatcher.ts'
import { cannotForward, cannotKeep, messageOf, SubscriptionError } from './errors.ts'
import { Intake } from './intake.ts'
import { Keeper } from './keeper.ts'
import type { Keeping } from './keeping.ts'
import { Laps } from './laps.ts'
import { MissingNames } from './missing-names.ts'
import type { Unmatched } from './options.ts'
import type { Delivery, Sink, Source } from './source.ts'
import type { Subscription } from './subscription.ts'
import type { Wire } from './wire.ts'

/** Where subscriptions disagree, the policy that loses least wins. */
const caution = (policy: Unmatched): number =>
  typeof policy === 'object' ? 2 : { discard: 0, reject: 1, keep: 3 }[policy]

/** One consumer of a destination, whose deliveries the client shares out among subscriptions by their selectors. */
export class Reader<M> implements Sink<M> {
  readonly source: Source<M>
  readonly #name: string
  readonly #keeping: Keeping | SubscriptionError
  readonly #tally = newTally()
  readonly #dispatcher: Dispatcher<M>
  readonly #intake: Intake<M>
  readonly #keeper: Keeper<M>
  readonly #laps: Laps<M>
  readonly #missingNames: MissingNames<M> | undefined
  readonly #forget: () => void
  /** Everyone who joined and is not done. One that has left stays while it has messages to settle. */
  readonly #subscriptions = new Set<Subscription<M>>()
  readonly #policies = new Map<Subscription<M>, Unmatched>()
  readonly #forwarding = new Set<Promise<void>>()
  readonly #opened = deferred()
  #policy: Unmatched = 'keep'
  #lapping: Promise<void> | undefined
  #returning: Promise<void> | undefined
  #closing: Promise<void> | undefined

  constructor(
    { peer, destination, wire }: { peer: Peer; destination: Destination; wire: Wire<M> },
    keepingOrRefusal: Keeping | SubscriptionError,
    openSource: (sink: Sink<M>) => Source<M>,
    forget: () => void,
  ) {
    const keeping = keepingOrRefusal instanceof SubscriptionError ? undefined : keepingOrRefusal
    const source = openSource(this)
    const dispatcher = new Dispatcher(wire)
    this.source = source
    this.#name = destination.name
    this.#keeping = keepingOrRefusal
    this.#forget = forget
    this.#dispatcher = dispatcher
    this.#intake = new Intake(source, dispatcher, keeping, this.#tally, this.#forwarding)
    this.#keeper = new Keeper(destination.name, source.copier, keeping, this.#tally)
    this.#laps = new Laps({
      source,
      dispatcher,
      keeping,
      intake: this.#intake,
      keeper: this.#keeper,
      tally: this.#tally,
      running: () => [...this.#subscriptions].flatMap(({ running }) => [...running]),
      warn: (message) => [...this.#subscriptions][0]?.warn(message),
    })
    if (peer.protocol === 'stomp' && rabbitmq.recognises(peer)) this.#missingNames = new MissingNames(wire)
  }

  /** Resolves once the broker delivers to this reader. */
  async join(subscription: Subscription<M>, unmatched: Unmatched): Promise<void> {
    subscription.reader = this
    subscription.meter.follow(this.#tally)
    this.#subscriptions.add(subscription)
    this.#policies.set(subscription, unmatched)
    this.#review()
    this.#dispatcher.add(subscription)
    this.#missingNames?.watch(subscription)
    if (this.#lapping) this.#laps.rescan()
    const preparing = this.#prepare(unmatched)
    if (preparing) await preparing
    if (this.#returning) return
    this.#lapping ??= this.#laps.run(this.#opened.resolve).catch((error) => this.end(error))
    this.resume(subscription)
    await this.#opened.promise
  }

  /** With `all`, what the subscription has not settled goes back too. Resolves once the queue has it. */
  async leave(subscription: Subscription<M>, all = false): Promise<void> {
    const orphans = this.#dispatcher.remove(subscription)
    const unsettled = all ? [...subscription.running] : []
    if (all) subscription.running.clear()
    this.#policies.delete(subscription)
    this.#review()
    const isLast = this.#policies.size === 0
    if (isLast) this.#returning ??= this.#stop(orphans.length > 0)
    for (const orphan of orphans) this.#route(orphan)
    // What a handler has seen goes back in place, so that the broker counts the attempt.
    await this.#returning
    this.#intake.returnInPlace(unsettled)
    for (const delivery of unsettled) if (!delivery.lane.giveBack) this.#route(delivery)
    await this.#release(subscription)
  }

  resume(subscription: Subscription<M>): void {
    if (subscription.isOver) void this.#release(subscription)
    else this.#dispatcher.resume(subscription)
    this.#laps.alarm.ring()
  }

  catchUp(): Promise<void> {
    return this.#laps.catchUp()
  }

  /** Whether one more failure takes a message past the delivery limit, counting those that copying has hidden. */
  isAtLimit({ trail, returns = 0 }: Delivery<M>): boolean {
    const keeping = this.#keeping
    if (keeping instanceof SubscriptionError || !keeping.enforcesLimit || !trail?.returns) return false
    return trail.returns + returns >= keeping.limit
  }

  noteCompany(): void {
    for (const subscription of this.#policies.keys())
      this.#policies.set(subscription, subscription.settings.unmatched ?? 'keep')
    this.#review()
  }

  deliver(delivery: Delivery<M>): void {
    this.#tally.delivered++
    this.#intake.note(delivery)
    this.#missingNames?.see(delivery.message)
    this.#route(delivery)
    this.#laps.alarm.ring()
  }

  end(error?: Error): void {
    for (const subscription of [...this.#policies.keys()]) subscription.fail(error)
  }

  interrupt(): void {
    this.#dropAll()
    void this.#intake.close()
    this.#laps.rescan()
  }

  /** The connection is gone: nothing can be settled any more, and nothing has to be. */
  abandon(): void {
    this.#policies.clear()
    this.#returning ??= this.#stop()
    this.#dropAll()
    for (const subscription of this.#subscriptions) {
      this.#dispatcher.remove(subscription)
      void this.#release(subscription)
    }
  }

  #route(delivery: Delivery<M>): void {
    const outcome = this.#dispatcher.offer(delivery)
    if (outcome === 'taken') return
    const policy = outcome === 'overflow' ? 'keep' : this.#policy
    if (policy === 'keep') {
      this.#laps.hold(delivery)
      if (this.#keeping instanceof SubscriptionError) this.end(this.#keeping)
    } else if (policy === 'discard') {
      this.#tally.discarded++
      delivery.accept()
    } else if (policy === 'reject') {
      this.#tally.rejected++
      delivery.reject()
    } else {
      const forwarding = this.#forward(delivery, policy.forward).finally(() => {
        this.#forwarding.delete(forwarding)
        this.#laps.alarm.ring()
      })
      this.#forwarding.add(forwarding)
    }
  }

  async #forward(delivery: Delivery<M>, target: string): Promise<void> {
    const result = await this.source.copier.send(delivery, target).catch((error: Error) => error)
    if (result === 'confirmed') {
      this.#tally.forwarded++
      return delivery.accept()
    }
    const causes = { refused: 'the broker did not take a copy', unfaithful: 'a message cannot be copied intact' }
    this.end(cannotForward(target, typeof result === 'string' ? causes[result] : result))
  }

  /** Checks, before any message is at risk, that the copies which a policy needs can be made. */
  #prepare(policy: Unmatched): Promise<void> | undefined {
    const { copier } = this.source
    if (typeof policy === 'object') {
      return copier.prepare(policy.forward).catch((error) => Promise.reject(cannotForward(policy.forward, error)))
    }
    if (policy !== 'keep' || this.#keeping instanceof SubscriptionError || this.#keeping.copies !== 'all')
      return undefined
    return copier.prepare(this.#name).catch((error) => {
      const cause = `a quorum queue takes them back as copies, which this user cannot publish (${messageOf(error)})`
      throw cannotKeep(this.#name, cause, 'Grant the write permission on amq.default')
    })
  }

  #review(): void {
    const [first = 'keep', ...others] = this.#policies.values()
    this.#policy = others.reduce((safest, policy) => (caution(policy) > caution(safest) ? policy : safest), first)
    this.#laps.pace?.limitHold([...this.#policies.keys()].map(({ settings }) => settings.maxHold))
  }

  #dropAll(): void {
    this.#dispatcher.withdraw()
    this.#keeper.clear()
    for (const { running } of this.#subscriptions) running.clear()
  }

  async #stop(hasMatches = false): Promise<void> {
    this.#forget()
    this.#laps.stop()
    this.#opened.resolve()
    this.#missingNames?.report()
    await this.#lapping
    await Promise.all(this.#forwarding)
    // Whatever this cannot give back, closing does.
    if (hasMatches) await this.#laps.readRemainder().catch(ignore)
    if (this.#intake.canStop) await this.#laps.returnAll().catch(ignore)
  }

  /** Lets go of a subscription that has left and has nothing to settle, and closes after the last one. */
  async #release(subscription: Subscription<M>): Promise<void> {
    await this.#returning
    if (subscription.running.size > 0) return
    if (this.#subscriptions.delete(subscription) && this.#subscriptions.size === 0) {
      this.#closing = this.#close()
    }
    await this.#closing
    subscription.detach(this)
  }

  async #close(): Promise<void> {
    this.#keeper.clear()
    await this.#intake.close()
    await this.source.close()
  }
}
