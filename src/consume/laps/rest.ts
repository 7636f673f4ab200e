import { returnAll } from './give-back.ts'
import { type LapResult, POLL } from './pace.ts'
import { count, type Track } from './track.ts'

/** Leaves the queue to others until there is reason to read it again. Resolves with whether it had changed. */
export async function rest<M>(track: Track<M>, lap: LapResult): Promise<boolean> {
  const { keeper, dispatcher, intake, keeping, pace, wishes, alarm } = track
  const least = pace.restAfter(lap)
  const start = performance.now()
  const isWanted = () => wishes.stop || wishes.rescan || wishes.catchUp.length > 0
  const holdsRefusedCopies = keeping?.copies === 'all' && keeper.kept > 0
  let rested = 0
  let touchedAt = 0
  let changedAt: number | undefined

  while (!(await alarm.until(isWanted, Math.min(POLL.resting, rested < least ? least - rested : Infinity)))) {
    await intake.closeEmptyLanes()
    const counts = await count(track)
    rested = performance.now() - start
    // An anchor holds the one message that it is sent.
    const isAsLeft = counts && counts.ready + keeper.kept === lap.givenBack && !holdsRefusedCopies
    changedAt = isAsLeft ? undefined : (changedAt ?? rested)
    if (rested < least) continue

    if (!counts || dispatcher.isOwed || (keeping?.anchored && counts.others > 0)) return false
    // Another's lap empties the queue for a moment. Joining it at once would keep both going for ever.
    const mayPass = pace.hasCompany && !lap.hasMatched && counts.ready < lap.givenBack
    if (changedAt !== undefined && rested - changedAt >= (mayPass ? least : 0)) return true
    if (rested >= pace.recheck) return false
    if (counts.others <= 0 && rested - touchedAt >= pace.touchEvery) {
      await intake.widen(1)
      await returnAll(track)
      keeper.endLap()
      touchedAt = rested
    }
  }
  return true
}
