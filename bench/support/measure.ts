import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

export interface RaceOptions {
  rounds?: number
  warmUp?: number
  /** Reverses the order in every other round, since whoever reads some data first brings it into the cache for the next. */
  alternates?: boolean
}

/**
 * Runs the contenders in turn, round after round, so that all meet the same noise and share the same warmed code.
 * Gives each one's best time in nanoseconds.
 */
export function race(
  contenders: (() => unknown)[],
  { rounds = 20, warmUp = 5, alternates }: RaceOptions = {},
): number[] {
  const best = contenders.map(() => Infinity)
  for (let round = -warmUp; round < rounds; round++) {
    const turns = [...contenders.entries()]
    for (const [at, contender] of alternates && round % 2 ? turns.reverse() : turns) {
      const time = timed(contender)
      if (round >= 0) best[at] = Math.min(best[at] as number, time)
    }
  }
  return best
}

/** The results of so many runs, one after the other. */
export async function repeated<Result>(rounds: number, work: () => Promise<Result>): Promise<Result[]> {
  const results: Result[] = []
  while (results.length < rounds) results.push(await work())
  return results
}

/** One run, in nanoseconds. */
export function timed(work: () => unknown): number {
  const start = process.hrtime.bigint()
  work()
  return Number(process.hrtime.bigint() - start)
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)
}

/** The middle value, or the upper of the two. */
export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number
}

/** The two values that hold the true median between them 19 times in 20, whatever the distribution. */
export function medianInterval(values: number[]): [low: number, high: number] {
  const sorted = values.toSorted((a, b) => a - b)
  const outside = Math.max(0, Math.floor(values.length / 2 - 0.98 * Math.sqrt(values.length) - 0.5))
  return [sorted[outside] as number, sorted.at(-1 - outside) as number]
}

/** The heap in use after a full collection, in bytes. */
export function liveHeap(): number {
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  collect()
  collect()
  return process.memoryUsage().heapUsed
}
