import { type Deferred, deferred, ignore } from './alarm.ts'
import { type Counters, Meter } from './counters.ts'
import { closed } from './errors.ts'
import type { Settings } from './options.ts'
import type { Plan } from './plan.ts'
import type { Reader } from './reader.ts'
import type { Delivery } from './source.ts'

/** What a wrapped client adds to the object that its own subscribing call gives. */
export interface SelectorSubscription extends AsyncDisposable {
  /** Resolves once the broker has accepted the subscription, and rejects with the cause otherwise. */
  readonly ready: Promise<Plan>
  readonly counters: Counters
}

/** The user's side of a subscription, in the terms of their client. */
export interface Consumer<M> {
  /** Calls the user's handler. It never throws. */
  handle(delivery: Delivery<M>): void
  /** How many more messages the user will take now, whatever is still unsettled. */
  credit?(): number
  /** The broker has accepted it, on this connection. */
  open?(): void
  /** Ends the subscription as the client would: cancelled by the broker, or failed. */
  end(error?: Error): void
  /** The client's own error path. */
  report(error: Error): void
}

/** What has become of a connection. `closed` is at the user's wish. */
export type Fate = 'reconnecting' | 'lost' | 'closed'

/** Knows whether anyone has asked for its outcome. */
class Watched<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise
  isAwaited = false

  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then<A = T, B = never>(
    fulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.isAwaited = true
    return super.then(fulfilled, rejected)
  }
}

export const NO_SELECTOR: Plan = { where: 'broker', reason: 'There is no selector' }

/** One call of a client's subscribing method, from the plan to its end. It outlives a reconnect. */
export class Subscription<M> {
  readonly settings: Settings
  readonly name: string
  readonly meter = new Meter()
  /** Handed over and not settled yet. */
  readonly running = new Set<Delivery<M>>()
  readonly consumer: Consumer<M>
  /** The most that may be running. */
  prefetch = Infinity
  /** How many more a caller that pulls its messages has asked for. */
  demand = Infinity
  /** Set while the client filters. */
  reader: Reader<M> | undefined
  /** Changes with each connection and at the end, so that a start that was overtaken can tell. */
  epoch = 0
  readonly #outcome: Deferred<Plan> = deferred()
  readonly #ready = new Watched<Plan>((resolve) => resolve(this.#outcome.promise))
  readonly #ended = deferred<Error | undefined>()
  readonly #released = deferred()
  #state: 'starting' | 'active' | 'over' = 'starting'

  constructor(settings: Settings, name: string, consumer: Consumer<M>) {
    this.settings = settings
    this.name = name
    this.consumer = consumer
    Promise.prototype.then.call(this.#ready, undefined, ignore)
    for (const { message, position } of settings.selector?.warnings ?? []) this.warn(message, { position })
  }

  get ready(): Promise<Plan> {
    return this.#ready
  }

  /** Resolves at the end, with the failure if there was one. */
  get ended(): Promise<Error | undefined> {
    return this.#ended.promise
  }

  /** Resolves once it is over, and nothing is left to settle, give back or close. */
  get released(): Promise<void> {
    return this.#released.promise
  }

  get isOver(): boolean {
    return this.#state === 'over'
  }

  get room(): number {
    return Math.min(this.prefetch - this.running.size, this.demand, this.consumer.credit?.() ?? Infinity)
  }

  warn(message: string, fields?: object): void {
    this.settings.logger.warn({ destination: this.name, ...fields }, message)
  }

  accepted(plan: Plan): void {
    if (this.isOver) return
    this.#state = 'active'
    this.settings.logger.debug({ destination: this.name, ...plan }, 'Subscribed')
    this.#outcome.resolve(plan)
    this.consumer.open?.()
  }

  hand(delivery: Delivery<M>): void {
    this.meter.own.matched++
    this.demand--
    this.running.add(delivery)
    this.consumer.handle(delivery)
  }

  /** Counts a message that the broker selected and the client hands over by itself. */
  countSelected(): void {
    this.meter.own.delivered++
    this.meter.own.matched++
  }

  /** Settles a delivery for the user, unless it is no longer theirs to settle. */
  settle<D extends Delivery<M>>(delivery: D, how: (delivery: D, subscription: this) => void): void {
    if (!this.running.delete(delivery)) return
    how(delivery, this)
    this.resume()
  }

  /** There may be room for more. */
  resume(): void {
    this.reader?.resume(this)
  }

  /** Stops handing over. What is running can still be settled, until `close`. */
  async cancel(): Promise<void> {
    this.#finish()
    await this.reader?.leave(this)
  }

  /** Stops handing over, and gives back what is running too. */
  async close(cause?: Error): Promise<void> {
    this.#finish(cause)
    await this.reader?.leave(this, true)
  }

  /** The connection is gone, and the broker has everything back. The client itself tells the user. */
  disconnect(fate: Fate): void {
    this.epoch++
    this.reader?.abandon()
    if (fate === 'reconnecting') return
    this.#outcome.reject(closed())
    this.#ended.resolve(fate === 'lost' ? closed() : undefined)
  }

  /** Ends it without the user having asked. With no error, the broker cancelled it. */
  fail(error?: Error): void {
    if (this.isOver) return
    const wasReady = this.#state === 'active'
    this.#finish(error ?? closed('subscription'))
    void this.reader?.leave(this)
    this.consumer.end(error)
    if (!error) return
    // Whoever awaits `ready` has done so by the next turn of the event loop.
    if (wasReady) this.#report(error)
    else setTimeout(() => this.#ready.isAwaited || this.#report(error))
  }

  /** A reader has no more to do for it. */
  detach(reader: Reader<M>): void {
    if (this.reader !== reader) return
    this.reader = undefined
    this.meter.follow()
    if (this.isOver) this.#released.resolve()
  }

  /** Gives the client's own object the members of `SelectorSubscription`, without changing how it looks. */
  decorate<T extends object>(target: T, dispose: () => Promise<void>, onReady?: () => void): T & SelectorSubscription {
    const ready = () => {
      onReady?.()
      return this.ready
    }
    return Object.defineProperties(target, {
      ready: { get: ready },
      counters: { get: () => this.meter.counters },
      [asyncDispose]: { value: dispose },
    }) as T & SelectorSubscription
  }

  #finish(error?: Error): void {
    this.#state = 'over'
    this.epoch++
    this.#outcome.reject(error ?? closed('subscription'))
    this.#ended.resolve(error)
    if (!this.reader) this.#released.resolve()
  }

  #report(error: Error): void {
    const { onError, logger } = this.settings
    if (!onError) logger.error({ destination: this.name, err: error }, 'The subscription failed')
    // Out of our own call stack, since either may throw: an 'error' event with no listener does.
    queueMicrotask(() => (onError ? onError(error) : this.consumer.report(error)))
  }
}

/** Compilers use the registered symbol where a runtime has none of its own. */
export const asyncDispose: typeof Symbol.asyncDispose =
  Symbol.asyncDispose ?? (Symbol.for('Symbol.asyncDispose') as never)
