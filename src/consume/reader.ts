import type { Destination, Peer } from '../brokers/broker.ts'
import { rabbitmq } from '../brokers/index.ts'
import { Alarm, deferred } from './alarm.ts'
import { newTally } from './counters.ts'
import { Dispatcher } from './dispatcher.ts'
import { cannotForward, cannotKeep, messageOf, SubscriptionError } from './errors.ts'
import type { Keeping } from './keeping.ts'
import { Intake } from './laps/intake.ts'
import { Keeper } from './laps/keeper.ts'
import { runLaps, stopLaps } from './laps/laps.ts'
import { Pace } from './laps/pace.ts'
import { Places } from './laps/places.ts'
import { mayCrashUs } from './laps/scan.ts'
import { Stragglers } from './laps/stragglers.ts'
import type { Track } from './laps/track.ts'
import { MissingNames } from './missing-names.ts'
import type { Unmatched } from './options.ts'
import type { Delivery, Sink, Source } from './source.ts'
import type { Subscription } from './subscription.ts'
import type { Wire } from './wire.ts'

const caution = (policy: Unmatched): number =>
  typeof policy === 'object' ? 2 : { discard: 0, reject: 1, keep: 3 }[policy]

/** Where subscriptions disagree, the policy that loses least wins. */
const safest = ([first = 'keep', ...others]: Unmatched[]): Unmatched =>
  others.reduce((safer, policy) => (caution(policy) > caution(safer) ? policy : safer), first)

/** One consumer of a destination, whose deliveries the client shares out among subscriptions by their selectors. */
export class Reader<M> implements Sink<M> {
  readonly source: Source<M>
  readonly #name: string
  readonly #track: Track<M>
  /** Why nothing can be kept here, if nothing can. */
  readonly #refusal: SubscriptionError | undefined
  readonly #missingNames: MissingNames<M> | undefined
  readonly #forget: () => void
  /** Everyone who joined and is not done. One that has left stays while it has messages to settle. */
  readonly #subscriptions = new Set<Subscription<M>>()
  readonly #policies = new Map<Subscription<M>, Unmatched>()
  readonly #forwarding = new Set<Promise<void>>()
  readonly #opened = deferred()
  #safestPolicy: Unmatched | undefined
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
    const tally = newTally()
    const dispatcher = new Dispatcher(wire)
    const keeper = new Keeper(destination.name, source.copier, keeping, tally)
    const holdLimits = () => [...this.#policies.keys()].map(({ settings }) => settings.maxHold)
    this.source = source
    this.#name = destination.name
    this.#refusal = keeping ? undefined : (keepingOrRefusal as SubscriptionError)
    this.#forget = forget
    this.#track = {
      source,
      dispatcher,
      keeping,
      keeper,
      tally,
      intake: new Intake(source, dispatcher, keeping, keeper, this.#forwarding),
      pace: new Pace(keeping, source.census !== undefined, holdLimits),
      stragglers: new Stragglers(),
      alarm: new Alarm(),
      wishes: { stop: false, rescan: false, catchUp: [] },
      running: () => [...this.#subscriptions].flatMap(({ running }) => [...running]),
      warn: (message) => [...this.#subscriptions][0]?.warn(message),
    }
    if (peer.protocol === 'stomp' && rabbitmq.recognises(peer)) this.#missingNames = new MissingNames(wire)
  }

  /** Resolves once the broker delivers to this reader. */
  async join(subscription: Subscription<M>, unmatched: Unmatched): Promise<void> {
    subscription.reader = this
    subscription.meter.follow(this.#track.tally)
    this.#subscriptions.add(subscription)
    this.#policies.set(subscription, unmatched)
    this.#safestPolicy = undefined
    this.#track.dispatcher.add(subscription, this.#mustWaitForLap)
    this.#missingNames?.watch(subscription)
    if (this.#lapping) this.#rescan()
    const preparing = this.#prepare(unmatched)
    if (preparing) await preparing
    if (this.#returning) return
    this.#lapping ??= runLaps(this.#track, this.#opened.resolve).catch((error) => this.end(error))
    this.resume(subscription)
    await this.#opened.promise
  }

  /** With `all`, what the subscription has not settled goes back too. Resolves once the queue has it. */
  async leave(subscription: Subscription<M>, all = false): Promise<void> {
    const orphans = this.#track.dispatcher.remove(subscription)
    const unsettled = all ? [...subscription.running] : []
    if (all) subscription.running.clear()
    this.#policies.delete(subscription)
    this.#safestPolicy = undefined
    const isLast = this.#policies.size === 0
    if (isLast) this.#returning ??= this.#stop(orphans.length > 0)
    for (const orphan of orphans) this.#route(orphan)
    await this.#returning
    // What a handler has seen goes back in place, so that the broker counts the attempt.
    await this.#track.intake.returnInPlace(new Places().addAll(unsettled))
    for (const delivery of unsettled) if (!delivery.lane.giveBack) this.#route(delivery)
    await this.#release(subscription)
  }

  resume(subscription: Subscription<M>): void {
    if (subscription.isOver) void this.#release(subscription)
    else this.#track.dispatcher.resume(subscription)
    this.#track.alarm.ring()
  }

  /** Resolves once the handlers have all that the queue has for them now, or all that they have room for. */
  async catchUp(): Promise<void> {
    const { wishes, alarm } = this.#track
    if (wishes.stop) return
    await new Promise<void>((resolve) => {
      wishes.catchUp.push(resolve)
      alarm.ring()
    })
  }

  /** Whether one more failure takes a message past the delivery limit, counting those that copying has hidden. */
  isAtLimit({ trail, returns = 0 }: Delivery<M>): boolean {
    const { keeping } = this.#track
    if (!keeping?.enforcesLimit || !trail?.returns) return false
    return trail.returns + returns >= keeping.limit
  }

  noteCompany(): void {
    for (const subscription of this.#policies.keys())
      this.#policies.set(subscription, subscription.settings.unmatched ?? 'keep')
    this.#safestPolicy = undefined
  }

  deliver(delivery: Delivery<M>): void {
    this.#track.tally.delivered++
    this.#track.intake.note(delivery)
    this.#missingNames?.see(delivery.message)
    if (mayCrashUs(this.#track, delivery)) this.#track.dispatcher.isPaused = true
    this.#route(delivery)
    this.#track.alarm.ring()
  }

  end(error?: Error): void {
    for (const subscription of [...this.#policies.keys()]) subscription.fail(error)
  }

  interrupt(): void {
    this.#dropAll()
    void this.#track.intake.close()
    this.#rescan()
  }

  /** The connection is closing or gone, and there is no time for copies. */
  abandon(): void {
    this.#policies.clear()
    this.#returning ??= this.#stop()
    this.#dropAll()
    for (const subscription of this.#subscriptions) {
      this.#track.dispatcher.remove(subscription)
      void this.#release(subscription)
    }
  }

  #route(delivery: Delivery<M>): void {
    const outcome = this.#track.dispatcher.offer(delivery)
    if (outcome === 'taken') return
    const policy = outcome === 'overflow' ? 'keep' : this.#policy
    if (policy === 'keep') {
      this.#track.keeper.hold(delivery)
      if (this.#refusal) this.end(this.#refusal)
    } else if (policy === 'discard') {
      this.#track.tally.discarded++
      delivery.accept()
    } else if (policy === 'reject') {
      this.#track.tally.rejected++
      delivery.reject()
    } else {
      const forwarding = this.#forward(delivery, policy.forward).finally(() => {
        this.#forwarding.delete(forwarding)
        this.#track.alarm.ring()
      })
      this.#forwarding.add(forwarding)
    }
  }

  async #forward(delivery: Delivery<M>, target: string): Promise<void> {
    const result = await this.source.copier.send(delivery, target).catch((error: Error) => error)
    if (result === 'confirmed') {
      this.#track.tally.forwarded++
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
    if (policy !== 'keep' || this.#track.keeping?.copies !== 'all') return undefined
    return copier.prepare(this.#name).catch((error) => {
      const cause = `a quorum queue takes them back as copies, which this user cannot publish (${messageOf(error)})`
      throw cannotKeep(this.#name, cause, 'Grant the write permission on amq.default')
    })
  }

  /**
   * A newcomer's first matches may be among those held, and later ones must not overtake them. Copies would be out of order
   * anyway, and where giving back waits for busy handlers, the order is not worth the delay.
   */
  get #mustWaitForLap(): boolean {
    const { keeper, keeping, intake, running } = this.#track
    return keeper.kept > 0 && keeping?.copies !== 'all' && (intake.canStop || running().length === 0)
  }

  get #policy(): Unmatched {
    this.#safestPolicy ??= safest([...this.#policies.values()])
    return this.#safestPolicy
  }

  #rescan(): void {
    this.#track.wishes.rescan = true
    this.#track.alarm.ring()
  }

  #dropAll(): void {
    const { intake, keeper, dispatcher } = this.#track
    void intake.returnInPlace(keeper.clear().addAll(dispatcher.withdraw()))
    dispatcher.restart()
    for (const { running } of this.#subscriptions) running.clear()
  }

  async #stop(leavesMatches = false): Promise<void> {
    this.#forget()
    this.#opened.resolve()
    this.#missingNames?.report()
    // Whatever this cannot give back, closing does.
    await Promise.allSettled([stopLaps(this.#track, this.#lapping, leavesMatches), ...this.#forwarding])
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
    this.#track.keeper.clear()
    await this.#track.intake.close()
    await this.source.close()
  }
}
