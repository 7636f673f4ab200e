import { HANDLER_PATIENCE } from './pace.ts'
import { count, type Track } from './track.ts'

/** Returning this many one by one, around a message that a handler still has, costs next to nothing. */
const FEW = 256
const SHORT_QUEUE = 4096

/** Ends a lap. Resolves with false where that has to wait for a handler. */
export async function giveBack<M>(track: Track<M>): Promise<boolean> {
  const { intake, dispatcher, keeper, keeping, alarm, wishes, running } = track
  if (!intake.canStop && !(await track.stragglers.finish(track))) return false
  // Otherwise what we give back would come straight back to us.
  await intake.stop()
  if (keeping?.copies === 'all') {
    // Waiting matches stay with us, since copies would put them out of order.
    await returnHeld(track)
  } else {
    const areHandlersDone = () => dispatcher.waiting === 0 && (keeper.size <= FEW || running().length === 0)
    if (!dispatcher.isPaused) await alarm.until(() => wishes.stop || areHandlersDone(), HANDLER_PATIENCE)
    await returnAll(track)
  }
  return true
}

/** Stops the flow, and gives back all that no handler has. */
export async function returnAll<M>(track: Track<M>): Promise<void> {
  await track.intake.stop()
  for (const delivery of track.dispatcher.withdraw()) track.keeper.hold(delivery)
  await returnHeld(track)
}

export async function returnOnLeaving<M>(track: Track<M>, mayHoldMatches: () => boolean): Promise<void> {
  const { intake, keeping } = track
  if (!intake.canStop) return
  await intake.pause()
  if (keeping?.copies === 'all' && mayHoldMatches()) await readRemainder(track)
  await returnAll(track)
}

async function returnHeld<M>({ intake, keeper }: Track<M>): Promise<void> {
  await intake.returnInPlace(await keeper.release())
  await intake.closeEmptyLanes()
}

/** Copies go to the tail, so matches that nobody took keep their order only if what lies behind them follows. */
async function readRemainder<M>(track: Track<M>): Promise<void> {
  const { intake, keeper, tally, alarm } = track
  const { ready = 0, others = 0 } = (await count(track)) ?? {}
  if (others > 0 || ready > SHORT_QUEUE) return
  for (const end = tally.delivered + ready; tally.delivered < end && !keeper.isOverfull; ) {
    await intake.widen(Math.min(end - tally.delivered, intake.largest))
    if (!(await alarm.until(() => intake.isFull, HANDLER_PATIENCE))) return
  }
}
