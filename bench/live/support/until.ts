import { setTimeout as sleep } from 'node:timers/promises'

/** In milliseconds. No wait in a benchmark takes longer without failing it. */
export const TIME_LIMIT = 60_000

type Condition = () => boolean | Promise<boolean>

/** Polls, so what is being timed must note its own time. */
export async function holdsWithin(isDone: Condition, milliseconds: number): Promise<boolean> {
  for (const deadline = performance.now() + milliseconds; !(await isDone()); await sleep(10)) {
    if (performance.now() > deadline) return false
  }
  return true
}

export async function until(isDone: Condition, awaited: string): Promise<void> {
  if (!(await holdsWithin(isDone, TIME_LIMIT))) throw new Error(`Waited ${TIME_LIMIT / 1000} s for ${awaited}`)
}
