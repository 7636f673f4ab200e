import type { Progress } from '../recipe.ts'

const everyMs = 2000

/** Reports the time spent and the current `status` for as long as `work` takes. */
export async function withProgress<Result>(
  work: Promise<Result>,
  progress: Progress,
  status: () => string,
): Promise<Result> {
  const began = Date.now()
  const ticker = setInterval(() => progress(`${Math.round((Date.now() - began) / 1000)} s, ${status()}`), everyMs)
  try {
    return await work
  } finally {
    clearInterval(ticker)
  }
}
