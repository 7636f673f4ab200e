import { setTimeout as sleep } from 'node:timers/promises'

/** In milliseconds. No wait in a benchmark takes longer without failing it. */
export const TIME_LIMIT = 60_000

/** Polls, so what is being timed must note its own time. */
export async function until(isDone: () => boolean | Promise<boolean>, awaited: string): Promise<void> {
  for (const deadline = performance.now() + TIME_LIMIT; !(await isDone()); await sleep(10)) {
    if (performance.now() > deadline) throw new Error(`Waited ${TIME_LIMIT / 1000} s for ${awaited}`)
  }
}
