import type { Delivery } from '../source.ts'
import { type LapResult, type LapState, LONGEST_LAP, type Pace } from './pace.ts'
import { count, type Track } from './track.ts'

/** Without counts, the queue is asked whether it has more when it falls quiet, and this often regardless. */
const ASK_EVERY = 1000

/** Times a scan from the first message that it holds, to the nearest poll. */
class Stopwatch {
  readonly #pace: Pace
  readonly #began = performance.now()
  #lastPoll = this.#began
  #lastDelivery = this.#began
  #lastQuestion = this.#began
  #delivered = -1

  constructor(pace: Pace) {
    this.#pace = pace
  }

  get untilPoll(): number {
    return this.#lastPoll + this.#pace.pollEvery(this.#lastPoll - this.#began) - performance.now()
  }

  get busy(): number {
    return this.#lastDelivery - this.#began
  }

  isTimeToAsk(): boolean {
    if (this.#lastPoll - this.#lastQuestion < ASK_EVERY) return false
    this.#lastQuestion = this.#lastPoll
    return true
  }

  poll(delivered: number): Pick<LapState, 'age' | 'quiet'> {
    const now = performance.now()
    this.#lastPoll = now
    if (delivered !== this.#delivered) this.#lastDelivery = now
    this.#delivered = delivered
    return { age: now - this.#began, quiet: now - this.#lastDelivery }
  }
}

/** Keeps deliveries coming until it is time to give back what is held. */
export async function scan<M>(track: Track<M>): Promise<Pick<LapResult, 'hasMatched' | 'busy'>> {
  const { keeper, intake, dispatcher, keeping, wishes, alarm } = track
  const { turns } = dispatcher
  const hasMatched = () => dispatcher.turns > turns
  let watch: Stopwatch | undefined
  while (!wishes.stop && !keeper.isSpent && !(wishes.rescan && keeper.kept > 0)) {
    wishes.rescan = false
    const needsPolls = keeping && (keeper.kept > 0 || dispatcher.waiting > 0)
    watch = needsPolls ? (watch ?? new Stopwatch(track.pace)) : undefined

    if (watch && watch.untilPoll <= 0) {
      dispatcher.poll()
      if (await isLapOver(track, watch, hasMatched())) break
    } else if (dispatcher.isPaused) await shelterNeighbours(track)
    else if (keeper.mustCopyNow) await keeper.copyUrgent()
    else if (wishes.catchUp.length > 0) await catchUp(track)
    else if (intake.needsWidening) await intake.widen()
    else if (intake.hasEmptyLane) await intake.closeEmptyLanes()
    else await alarm.wait(watch?.untilPoll)
  }
  return { hasMatched: hasMatched(), busy: watch?.busy ?? 0 }
}

async function isLapOver<M>(track: Track<M>, watch: Stopwatch, hasMatched: boolean): Promise<boolean> {
  const { dispatcher, intake, keeper, pace, tally, warn } = track
  const { age, quiet } = watch.poll(tally.delivered)
  if (keeper.kept === 0) return false
  const counts = await count(track)
  const isSaturated = !dispatcher.isHungry && (intake.isFull || dispatcher.waiting > 0)
  const isWorthAsking = !isSaturated && (quiet > 0 || watch.isTimeToAsk())
  const isAtEnd = counts ? counts.ready === 0 : isWorthAsking && (await intake.isAtEnd())
  if (age >= LONGEST_LAP && !isAtEnd && !isSaturated) {
    warn('The queue is too deep to read to its end in one lap, so matches far back must wait. Route by exchange')
  }
  return pace.isLapOver({ age, quiet, hasMatched, isSaturated, isOwed: dispatcher.isOwed, isAtEnd, counts })
}

/** A message that comes back counted may be what brought the last consumer down. Handing over pauses at one. */
export function mayCrashUs<M>({ keeping, dispatcher }: Track<M>, { returns }: Delivery<M>): boolean {
  if (!returns || !keeping || keeping.copies === 'none') return false
  return dispatcher.turns === 0 || returns * 2 >= keeping.limit
}

/** Each crash counts against all that is held, so the counted ones are replaced before a handler runs. */
async function shelterNeighbours<M>(track: Track<M>): Promise<void> {
  const { intake, keeper, dispatcher } = track
  await intake.pause()
  while (keeper.mustCopyNow && !keeper.isSpent) await keeper.copyUrgent()
  // A round trip lets the acknowledgements out.
  await count(track)
  dispatcher.unpause()
}

/** Reads one window to its end. If the queue did not fill it, or the handlers are full, there is no more to wait for. */
async function catchUp<M>({ intake, dispatcher, tally, wishes }: Track<M>): Promise<void> {
  if (dispatcher.isHungry) {
    await intake.pause()
    const { size } = intake
    const { delivered } = tally
    await intake.widen(size)
    await intake.pause()
    if (size > 0 && tally.delivered - delivered >= size) return
  }
  for (const done of wishes.catchUp.splice(0)) done()
}
