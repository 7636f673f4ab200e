import { giveBack, returnOnLeaving } from './give-back.ts'
import { rest } from './rest.ts'
import { scan } from './scan.ts'
import type { Track } from './track.ts'

/**
 * Reads a queue in laps, so that unmatched messages stay available to other consumers:
 *
 *     scan ──▶ give back ──▶ rest ──▶ scan …
 *
 * A scan hands over matches and holds the rest unacknowledged. While it holds nothing it goes on for good, like any
 * consumer. It resolves after the wish to stop, with what is held still held.
 */
export async function runLaps<M>(track: Track<M>, opened: () => void): Promise<void> {
  const { intake, keeper, dispatcher, wishes } = track
  await intake.widen()
  opened()
  let wasPrompted = true
  while (!wishes.stop) {
    const lap = await scan(track)
    if (wishes.stop || !(await giveBack(track))) continue
    wasPrompted = await rest(track, { ...lap, givenBack: keeper.endLap(), wasPrompted })
    wishes.rescan = false
    dispatcher.restart()
  }
}

export async function stopLaps<M>(
  track: Track<M>,
  running: Promise<void> | undefined,
  leavesMatches: boolean,
): Promise<void> {
  const { wishes, alarm, tally } = track
  const { delivered } = tally
  wishes.stop = true
  for (const done of wishes.catchUp.splice(0)) done()
  alarm.ring()
  await running
  await returnOnLeaving(track, () => leavesMatches || tally.delivered > delivered)
}
