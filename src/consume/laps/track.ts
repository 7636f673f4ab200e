import type { Alarm } from '../alarm.ts'
import type { Tally } from '../counters.ts'
import type { Dispatcher } from '../dispatcher.ts'
import type { Keeping } from '../keeping.ts'
import type { Delivery, Source } from '../source.ts'
import type { Intake } from './intake.ts'
import type { Keeper } from './keeper.ts'
import type { Counts, Pace } from './pace.ts'
import type { Stragglers } from './stragglers.ts'

/** What the phases of a lap work with. */
export interface Track<M> {
  source: Source<M>
  dispatcher: Dispatcher<M>
  intake: Intake<M>
  keeper: Keeper<M>
  pace: Pace
  stragglers: Stragglers<M>
  tally: Tally
  /** Absent where nothing can be kept, and so the first scan never ends. */
  keeping: Keeping | undefined
  /** Rings at each delivery, settlement and wish. */
  alarm: Alarm
  wishes: {
    stop: boolean
    /** What was passed over may be wanted now. */
    rescan: boolean
    /** Callers who wait for the end of the queue. */
    catchUp: (() => void)[]
  }
  /** What the handlers have not settled. */
  running(): Delivery<M>[]
  warn(message: string): void
}

/** Resolves with nothing where the protocol has no counts. */
export async function count<M>({ source, intake, pace }: Track<M>): Promise<Counts | undefined> {
  if (!source.census) return undefined
  const ours = intake.consumers
  const { ready, consumers } = await source.census()
  const others = consumers - Math.max(ours, intake.consumers)
  pace.noteOthers(others)
  return { ready, others }
}
