import { describe, type TestContext } from 'vitest'
import { describeBroker, sharedBroker } from '../../support/index.ts'
import { type Path, paths, titleOf } from './paths.ts'
import { Trial, type TrialOptions } from './trial.ts'

/** On an overloaded machine RabbitMQ slows down a hundredfold, and STOMP makes many connections to it. */
const TIMEOUT = 300_000

/** A suite for each path. They spend most of their time waiting, so they run side by side. */
export function describePaths(suite: (path: Path) => void, chosen = paths): void {
  describe.concurrent('on', { timeout: TIMEOUT }, () => {
    for (const path of chosen) describeBroker(path.broker, () => suite(path), titleOf(path))
  })
}

/** A trial on the shared broker, which is cleared away with the test. */
export async function useTrial({ onTestFinished }: TestContext, path: Path, options?: TrialOptions): Promise<Trial> {
  const trial = await Trial.start(path, sharedBroker(path.broker), options)
  onTestFinished(() => trial.close())
  return trial
}
