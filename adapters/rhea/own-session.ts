import type { AmqpError, ReceiverOptions, Sender, SenderOptions } from 'rhea'
import { type Deferred, deferred, ignore } from '../../src/consume/alarm.ts'
import { closed, refusedByBroker } from '../../src/consume/errors.ts'
import { stateOf } from '../../src/consume/hidden.ts'
import { keepEncoded } from './encoded.ts'
import {
  type Context,
  isTerminus,
  nativeOf,
  type RawConnection,
  type RawReceiver,
  type RawSession,
  stayClosed,
} from './internals.ts'

/** More than the largest window, in frames, and more than the most copies in flight. */
const BUFFER_SIZE = 8192

/** rhea's own list forgets a session that is closing. */
const sessionsOn = (connection: RawConnection) => stateOf(connection, 'sessions', () => new Set<OwnSession>())

export function toError(cause: AmqpError | Error | undefined): Error {
  if (!cause) return closed('link')
  const { condition, description } = cause as AmqpError
  return refusedByBroker([condition, description].filter(Boolean).join(': '), { condition, description })
}

export const isNotFound = (error: Error): boolean =>
  /^amqp:(not-found|resource-deleted)$/.test(String((error.cause as AmqpError)?.condition))

/** A session of ours on the user's connection. Its events reach no listener of theirs, and it does not outlive a reconnect. */
export class OwnSession {
  readonly raw: RawSession
  /** Gets every event. */
  listen: (event: string, context: Context) => void = ignore
  /** The broker has ended the session or a link. */
  onFailure: (error: Error) => void = ignore
  onDrop: () => void = ignore
  readonly #connection: RawConnection
  readonly #waiting = new Map<Deferred<Context>, string>()
  #failure: Error | undefined
  #closing: Promise<void> | undefined

  /** Tells each session of ours that the connection is closing or lost. */
  static dropAll(connection: RawConnection): void {
    for (const session of sessionsOn(connection)) session.drop()
  }

  static countOn(connection: RawConnection): number {
    return sessionsOn(connection).size
  }

  constructor(connection: RawConnection) {
    if (!connection.is_open()) throw closed()
    this.#connection = connection
    this.raw = nativeOf(connection).create_session.call(connection, BUFFER_SIZE as never) as RawSession
    this.raw.options = { receiver_options: {}, sender_options: {} }
    this.raw.dispatch = (event, context) => this.#dispatch(event, context as Context)
    sessionsOn(connection).add(this)
    keepEncoded(this.raw)
    stayClosed(this.raw)
    this.raw.begin()
  }

  get isUsable(): boolean {
    return !this.#failure && !this.#closing
  }

  get #isGone(): boolean {
    return !sessionsOn(this.#connection).has(this)
  }

  openReceiver(options: ReceiverOptions): RawReceiver {
    return this.raw.attach_receiver({ ...options, autoaccept: false, credit_window: 0 }) as RawReceiver
  }

  openSender(options: SenderOptions): Sender {
    return this.raw.attach_sender({ ...options, autosettle: true, treat_modified_as_released: true })
  }

  /** The next event of this name. It rejects when the session, one of its links or the connection ends first. */
  next(event: string): Promise<Context> {
    if (this.#failure) return Promise.reject(this.#failure)
    const waiter = deferred<Context>()
    this.#waiting.set(waiter, event)
    return waiter.promise
  }

  /** The reason for a refusal comes after the attach. */
  async attached(link: RawReceiver | Sender): Promise<void> {
    const isReceiver = link.is_receiver()
    await this.next(isReceiver ? 'receiver_open' : 'sender_open')
    if (!isTerminus(isReceiver ? link.source : link.target)) await this.next('refusal')
  }

  /** Detaches the links, which keeps a durable subscription, unless they are closed already. It never rejects. */
  close(): Promise<void> {
    this.#closing ??= this.#close()
    return this.#closing
  }

  drop(): void {
    this.#fail(closed())
    this.onDrop()
    if (!sessionsOn(this.#connection).delete(this)) return
    // What was settled still goes out, ahead of the connection's own close. After that the session writes nothing.
    this.raw.close()
    if (this.#connection.socket_ready && this.#connection.state.remote_open) this.raw._process()
    this.raw._process = this.raw.on_transfer = ignore
    if (!this.#connection.socket_ready) this.raw.remove()
  }

  async #close(): Promise<void> {
    if (this.#isGone) return
    this.#failure = undefined
    for (const link of Object.values(this.raw.links) as RawReceiver[]) {
      stayClosed(link)
      if (link.state.local_open) link.detach()
    }
    this.raw.close()
    await this.next('session_close').catch(ignore)
    this.#fail(closed('session'))
  }

  #dispatch(event: string, context: Context): true {
    if (this.#isGone) return true
    this.listen(event, context)
    for (const [waiter, awaited] of this.#waiting) {
      if (awaited !== event) continue
      this.#waiting.delete(waiter)
      waiter.resolve(context)
    }
    if (event === 'session_close') sessionsOn(this.#connection).delete(this)
    if (event.endsWith('_close') && !this.#closing) {
      const error = toError((context.receiver ?? context.sender ?? this.raw).error)
      this.#fail(error)
      this.onFailure(error)
    }
    return true
  }

  #fail(error: Error): void {
    this.#failure = error
    for (const waiter of this.#waiting.keys()) waiter.reject(error)
    this.#waiting.clear()
  }
}
