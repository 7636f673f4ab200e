import type { Message, ReceiverOptions, Typed } from 'rhea'
import { Alarm } from '../../src/consume/alarm.ts'
import { Runs } from '../../src/consume/runs.ts'
import type { Delivery, Lane, Sink } from '../../src/consume/source.ts'
import { sizeOf } from './encoded.ts'
import {
  type Attach,
  type Context,
  hasUnwrittenSends,
  isTerminus,
  nativeOf,
  type RawConnection,
  type RawReceiver,
} from './internals.ts'
import { isNotFound, OwnSession } from './own-session.ts'

const DISPOSITION = 0x15
/** Descriptors of the outcomes that have no fields, and so can cover a range. */
const Outcome = { accepted: 0x24, released: 0x26 } as const
const REJECTED = 0x25

export class LinkDelivery implements Delivery<Message> {
  message: Message
  context: Context
  readonly lane: LinkLane
  readonly id: number
  readonly bytes: number
  readonly returns: number
  /** It can be replaced until it is written, as rhea's can within one tick. */
  outcome: number | Typed | undefined

  constructor(context: Context, lane: LinkLane) {
    this.message = context.message as Message
    this.context = context
    this.lane = lane
    this.id = context.delivery?.id as number
    this.bytes = sizeOf(this.message)
    this.returns = this.message.delivery_count ?? 0
  }

  accept(): void {
    this.lane.settle(this, Outcome.accepted)
  }

  reject(): void {
    this.lane.settle(this, REJECTED)
  }

  /** Takes an outcome as rhea describes it. Settling with none accepts. */
  update(state: Typed | undefined): void {
    const code = state ? state.descriptor?.value : Outcome.accepted
    this.lane.settle(this, code === Outcome.accepted || code === Outcome.released ? code : (state as Typed))
  }

  /** rhea's own delivery leads here, and V8 may have put that where only a full collection frees what it leads to. */
  dropMessage(): void {
    this.message = this.context = undefined as never
  }
}

export interface LaneSetup {
  connection: RawConnection
  /** The user's own connection, which `connection` is too unless it is a spare one. */
  main: RawConnection
  options: ReceiverOptions
  sink: Sink<Message>
  onAttach(attach: Attach): void
  /** Whether the link is to be closed, which deletes a durable subscription, and not detached. */
  closesForGood(): boolean
  onClosed(): void
}

/**
 * A receiver on a session of our own. It writes its own dispositions: rhea's would stall the session behind a held
 * message, and can give one delivery its neighbour's outcome.
 */
export class LinkLane implements Lane {
  unsettled = 0
  readonly #setup: LaneSetup
  readonly #session: OwnSession
  readonly #receiver: RawReceiver
  readonly #flow = new Alarm()
  #attaching: Promise<void> | undefined
  #settled: LinkDelivery[] = []
  #released = new Runs()
  #isClosed = false
  #awaitsCredit = false

  constructor(setup: LaneSetup) {
    const session = new OwnSession(setup.connection)
    const receiver = session.openReceiver(setup.options)
    this.#setup = setup
    this.#session = session
    this.#receiver = receiver
    session.listen = () => this.#flow.ring()
    receiver.dispatch = (event, context) => {
      if (event !== 'message') return nativeOf(receiver).dispatch.call(receiver, event, context)
      this.#onMessage(context as Context)
      this.#flow.ring()
      return true
    }
    session.onFailure = (error) => setup.sink.end(isTerminus(receiver.source) && isNotFound(error) ? undefined : error)
    session.onDrop = () => this.#flow.ring()
    session.raw._process = () => {
      if (!this.#awaitsCredit || !session.isUsable) this.#writeDispositions()
      nativeOf(session.raw)._process.call(session.raw)
    }
    // The answer to a drain that deliveries had already used up would wipe out newer credit.
    receiver.on_flow = (frame) => receiver.drain && nativeOf(receiver).on_flow.call(receiver, frame)
  }

  get free(): number {
    return this.#receiver.credit
  }

  get consumers(): number {
    return this.#receiver.state.remote_open ? 1 : 0
  }

  async widen(size: number): Promise<void> {
    this.#attaching ??= this.#session
      .attached(this.#receiver)
      .then(() => this.#setup.onAttach(this.#receiver.remote.attach as Attach))
    await this.#attaching.then(
      () => this.#receiver.add_credit(size - this.free),
      (error) => this.#isClosed || Promise.reject(error),
    )
  }

  async stop(): Promise<void> {
    if (this.free === 0) return
    this.#receiver.drain_credit()
    await this.#flow.until(() => this.free === 0 || !this.#session.isUsable)
    this.#receiver.drain = false
  }

  settle(delivery: LinkDelivery, outcome: number | Typed): void {
    if (delivery.outcome === undefined) {
      this.unsettled--
      if (!delivery.context.delivery?.remote_settled) this.#settled.push(delivery)
      delivery.dropMessage()
      this.#writeWithCredit()
    }
    delivery.outcome = outcome
  }

  giveBack(ids: Runs): void {
    this.unsettled -= ids.size
    ids.eachRun((first, last) => this.#released.add(first, last))
    this.#setup.connection._register()
  }

  close(): Promise<void> {
    this.#isClosed = true
    if (this.#setup.closesForGood() && this.#session.isUsable) this.#receiver.close()
    return this.#session.close().then(this.#setup.onClosed)
  }

  /** The credit that replaces a delivery is decided in a microtask. Waiting for it saves a write. */
  #writeWithCredit(): void {
    if (this.#awaitsCredit) return
    this.#awaitsCredit = true
    queueMicrotask(() => {
      this.#awaitsCredit = false
      this.#setup.connection._register()
    })
  }

  #onMessage(context: Context): void {
    this.#session.raw.incoming.deliveries.pop_if(always)
    // Past a gap, waiting saves no frame, and a crash would repeat all that waits. But a handler's sends go first.
    const latest = this.#settled.at(-1)
    const isPastGap = latest?.outcome === Outcome.accepted && latest.id + 1 !== context.delivery?.id
    if (isPastGap && !hasUnwrittenSends(this.#setup.main)) this.#writeDispositions()
    this.unsettled++
    this.#setup.sink.deliver(new LinkDelivery(context, this))
  }

  #writeDispositions(): void {
    const settled = this.#settled
    const released = this.#released
    if (settled.length + released.size === 0) return
    this.#settled = []
    this.#released = new Runs()
    if (!this.#receiver.state.remote_open) return
    const { types } = this.#setup.connection.container
    const described = (code: number, fields: Typed[]) =>
      types.described(types.wrap_ulong(code), types.wrap_list(fields))
    const write = (first: number, last: number, outcome: number | Typed) => {
      const state = typeof outcome === 'number' ? described(outcome, []) : outcome
      const yes = types.wrap_boolean(true)
      this.#session.raw.output(described(DISPOSITION, [yes, types.wrap_uint(first), types.wrap_uint(last), yes, state]))
    }
    for (let index = 0; index < settled.length; index++) {
      const { id: first, outcome } = settled[index] as LinkDelivery
      let last = first
      for (; settled[index + 1]?.id === last + 1 && settled[index + 1]?.outcome === outcome; index++) last++
      if (outcome === Outcome.released) released.add(first, last)
      else write(first, last, outcome as number | Typed)
    }
    // Each release makes a classic queue walk past the earlier ones. With nothing left unsettled, one covers them all.
    if (this.unsettled === 0 && released.size > 0) released.add(released.lowest, released.highest)
    released.eachRun((first, last) => write(first, last, Outcome.released))
  }
}

const always = (): boolean => true
