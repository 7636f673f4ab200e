import { Alarm } from './alarm.ts'
import type { Tally } from './counters.ts'
import type { Dispatcher } from './dispatcher.ts'
import type { Intake } from './intake.ts'
import type { Keeper } from './keeper.ts'
import type { Keeping } from './keeping.ts'
import { type LapResult, type LapState, LONGEST_LAP, Pace, POLL } from './pace.ts'
import type { Delivery, Source } from './source.ts'

const HANDLER_PATIENCE = 1000
/** Returning this many one by one, around a message that a handler still has, costs next to nothing. */
const FEW = 256
const SHORT_QUEUE = 4096
const YIELD_FOR = 60_000
const TOUCH_EVERY = 20_000
/** In one poll, a backlog delivers more than this. */
const BACKLOG_RATE = { messages: 20, bytes: 2 ** 20 }

export interface Parts<M> {
  source: Source<M>
  dispatcher: Dispatcher<M>
  intake: Intake<M>
  keeper: Keeper<M>
  tally: Tally
  /** Absent where nothing can be kept, and so the first scan never ends. */
  keeping: Keeping | undefined
  running(): Delivery<M>[]
  warn(message: string): void
}

/**
 * Reads a queue in laps, so that unmatched messages stay available to others:
 *
 *     scan ──▶ give back ──▶ rest ──▶ scan …
 *
 * A scan hands over matches and holds the rest. While nothing is held it goes on for good, like any consumer.
 */
export class Laps<M> {
  readonly alarm = new Alarm()
  readonly pace: Pace | undefined
  readonly #parts: Parts<M>
  #isStopping = false
  #mustRescan = false
  #catchingUp: (() => void)[] = []
  /** Messages that this lap has held, each counted once. */
  #kept = 0
  #bytesInPoll = 0
  #patience = HANDLER_PATIENCE
  #stragglers: Delivery<M>[] = []

  constructor(parts: Parts<M>) {
    this.#parts = parts
    this.pace = parts.keeping && new Pace(parts.keeping, parts.source.census !== undefined)
  }

  async run(opened: () => void): Promise<void> {
    const { keeper, dispatcher } = this.#parts
    keeper.startLap()
    await this.#widen()
    opened()
    let wasPrompted = true
    while (!this.#isStopping) {
      const lap = await this.#scan()
      if (this.#isStopping || !(await this.#giveBack())) continue
      const givenBack = this.#kept
      this.#kept = 0
      wasPrompted = await this.#rest({ ...lap, givenBack }, wasPrompted)
      this.#mustRescan = false
      keeper.startLap()
      dispatcher.restart()
    }
  }

  stop(): void {
    this.#isStopping = true
    for (const done of this.#catchingUp.splice(0)) done()
    this.alarm.ring()
  }

  /** What was passed over may be wanted now. */
  rescan(): void {
    this.#mustRescan = true
    this.alarm.ring()
  }

  /** Resolves once the handlers have all that the queue has for them now, or all that they have room for. */
  catchUp(): Promise<void> {
    return new Promise((resolve) => {
      this.#catchingUp.push(resolve)
      if (this.#isStopping) this.stop()
      this.alarm.ring()
    })
  }

  hold(delivery: Delivery<M>): void {
    if (this.#parts.keeper.hold(delivery)) this.#kept++
    this.#bytesInPoll += delivery.bytes
  }

  /** Stops the flow and gives back all that no handler has. */
  async returnAll(): Promise<void> {
    const { intake, dispatcher } = this.#parts
    await intake.stop()
    for (const delivery of dispatcher.withdraw()) this.hold(delivery)
    await this.#returnHeld()
  }

  /** Copies go to the tail, so matches that nobody took keep their order only if what lies behind them follows. */
  async readRemainder(): Promise<void> {
    const { intake, keeper, keeping, tally } = this.#parts
    if (keeping?.copies !== 'all') return
    await intake.pause()
    const { ready = 0, others = 0 } = (await this.#count()) ?? {}
    if (others > 0 || ready > SHORT_QUEUE) return
    for (const end = tally.delivered + ready; tally.delivered < end && !keeper.isOverfull; ) {
      await intake.widen(Math.min(end - tally.delivered, intake.largest))
      if (!(await this.alarm.until(() => intake.isFull, HANDLER_PATIENCE))) return
    }
  }

  async #scan(): Promise<Omit<LapResult, 'givenBack'>> {
    const { keeper, intake, dispatcher, tally } = this.#parts
    const turnsAtStart = dispatcher.turns
    let [began, lastPoll, lastDelivery, lastBacklog, delivered] = [0, 0, 0, 0, tally.delivered]
    while (!this.#isStopping && !keeper.isSpent && !(this.#mustRescan && this.#kept > 0)) {
      this.#mustRescan = false
      const isPolling = this.pace !== undefined && (this.#kept > 0 || dispatcher.waiting > 0)
      const now = isPolling ? performance.now() : 0
      if (!isPolling) began = 0
      else if (!began) began = lastPoll = lastDelivery = lastBacklog = now

      if (isPolling && now - lastPoll >= POLL.holding) {
        const arrived = tally.delivered - delivered
        if (arrived > 0) lastDelivery = now
        if (arrived > BACKLOG_RATE.messages || this.#bytesInPoll > BACKLOG_RATE.bytes) lastBacklog = now
        ;[lastPoll, delivered, this.#bytesInPoll] = [now, tally.delivered, 0]
        const hasMatched = dispatcher.turns > turnsAtStart
        const times = { age: now - began, quiet: now - lastDelivery, calm: now - lastBacklog }
        if (await this.#poll({ ...times, hasMatched })) break
      } else if (keeper.mustCopyNow) await keeper.copyUrgent()
      else if (this.#catchingUp.length > 0) await this.#readToEnd()
      else if (intake.needsWidening) await this.#widen()
      else if (intake.hasEmptyLane) await intake.closeEmptyLanes()
      else await this.alarm.wait(isPolling ? lastPoll + POLL.holding - now : Infinity)
    }
    return { hasMatched: dispatcher.turns > turnsAtStart, busy: lastDelivery - began }
  }

  /** Resolves with whether the lap is over. */
  async #poll(state: Omit<LapState, 'counts' | 'isSaturated'>): Promise<boolean> {
    const { dispatcher, intake, warn } = this.#parts
    dispatcher.poll()
    if (this.#kept === 0) return false
    const counts = await this.#count()
    const isSaturated = !dispatcher.isHungry && (intake.isFull || dispatcher.waiting > 0)
    const isOver = (this.pace as Pace).isLapOver({ ...state, counts, isSaturated })
    if (state.age >= LONGEST_LAP && counts?.ready && !isSaturated) {
      warn('The queue is too deep to read to its end in one lap, so matches far back must wait. Route by exchange')
    }
    return isOver
  }

  /** Resolves with false where that has to wait for a handler. */
  async #giveBack(): Promise<boolean> {
    const { intake, dispatcher, keeper, keeping, running } = this.#parts
    if (!intake.canStop && !(await this.#finishHandlers())) return false
    await intake.stop()
    if (keeping?.copies === 'all') {
      // Matches stay with us: a copy would put them out of order.
      await this.#returnHeld()
      return true
    }
    const isSettled = () => dispatcher.waiting === 0 && (keeper.size <= FEW || running().length === 0)
    if (!dispatcher.isPaused) await this.alarm.until(() => this.#isStopping || isSettled(), HANDLER_PATIENCE)
    await this.returnAll()
    return true
  }

  /** Where only closing gives messages back, it would take back those that handlers have too. */
  async #finishHandlers(): Promise<boolean> {
    const { dispatcher, running, warn } = this.#parts
    const busy = new Set(running())
    if (!this.#stragglers.some((delivery) => busy.has(delivery))) {
      await this.alarm.until(() => this.#isStopping || dispatcher.waiting === 0, HANDLER_PATIENCE)
      dispatcher.isPaused = true
      if (await this.alarm.until(() => this.#isStopping || running().length === 0, this.#patience))
        return !this.#isStopping
      if (this.#patience === HANDLER_PATIENCE)
        warn('Unmatched messages stay hidden from other consumers while a handler has an unacknowledged message')
      this.#stragglers = running()
      this.#patience = Math.min(this.#patience * 2, LONGEST_LAP)
      dispatcher.unpause()
    }
    await this.alarm.wait(POLL.holding)
    return false
  }

  async #returnHeld(): Promise<void> {
    const { intake, keeper } = this.#parts
    intake.returnInPlace(await keeper.release())
    await intake.closeEmptyLanes()
  }

  /** Resolves with whether it was a change in the queue that ended it. */
  async #rest(lap: LapResult, wasPrompted: boolean): Promise<boolean> {
    const { keeper, dispatcher, intake, keeping, source } = this.#parts
    const pace = this.pace as Pace
    const least = pace.restAfter(lap, wasPrompted)
    const isWanted = () => this.#isStopping || this.#mustRescan || this.#catchingUp.length > 0
    const start = performance.now()
    let lastTouch = start
    let changedAt: number | undefined
    while (
      !(await this.alarm.until(
        isWanted,
        Math.min(POLL.resting, Math.max(start + least - performance.now(), 0) || Infinity),
      ))
    ) {
      await intake.closeEmptyLanes()
      const counts = await this.#count()
      const now = performance.now()
      // An anchor holds the one message that it is sent.
      const isAsLeft = counts !== undefined && counts.ready + this.#kept === lap.givenBack
      changedAt = isAsLeft ? undefined : (changedAt ?? now)
      if (now - start < least) continue
      const hasRefusedCopies = keeper.size > this.#kept
      if (!source.census || dispatcher.isOwed || hasRefusedCopies || (keeping?.anchored && counts?.others)) return false
      // Another's lap empties the queue for a moment. Joining it at once would keep both going for ever.
      const mayPass = pace.hasCompany && !lap.hasMatched && (counts?.ready ?? 0) < lap.givenBack
      if (changedAt !== undefined && now - changedAt >= (mayPass ? least : 0)) return true
      if (now - start >= pace.recheck) return false
      if (
        keeping?.copies !== 'none' &&
        !counts?.others &&
        now - lastTouch >= Math.min(TOUCH_EVERY, (keeping as Keeping).expires / 3)
      ) {
        // Only a consumer keeps a quorum queue from expiring.
        await intake.widen(1)
        await this.returnAll()
        this.#kept = 0
        lastTouch = now
      }
    }
    return true
  }

  async #count(): Promise<LapState['counts']> {
    const { source, intake } = this.#parts
    if (!source.census) return undefined
    const ours = intake.consumers
    const { ready, consumers } = await source.census()
    const others = consumers - Math.max(ours, intake.consumers)
    this.pace?.noteOthers(others)
    return { ready, others }
  }

  #widen(size = this.#parts.intake.size): Promise<void> {
    const { intake, keeper } = this.#parts
    // A message that its consumer keeps failing reaches the delivery limit only if we stop copying it in between.
    return intake.widen(size, performance.now() - keeper.lastRetrySeen < YIELD_FOR)
  }

  async #readToEnd(): Promise<void> {
    const { intake, dispatcher, tally } = this.#parts
    let isAtEnd = true
    if (dispatcher.isHungry) {
      await intake.pause()
      const [size, before] = [intake.size, tally.delivered]
      await this.#widen(size)
      await intake.pause()
      isAtEnd = size === 0 || tally.delivered - before < size
    }
    if (isAtEnd) for (const done of this.#catchingUp.splice(0)) done()
  }
}
