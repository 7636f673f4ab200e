import type { Delivery } from '../source.ts'
import { HANDLER_PATIENCE, POLL } from './pace.ts'
import type { Track } from './track.ts'

/** Where only closing gives messages back, it would take back those that handlers have too. This waits for them. */
export class Stragglers<M> {
  /** What the handlers did not finish in time, at the last try. */
  #deliveries: Delivery<M>[] = []
  #since = 0
  /** Both double whenever they run out, so that a handler that is merely slow gets through in the end. */
  #patience = HANDLER_PATIENCE
  #holdsAllowed = 1

  /** Resolves with whether the lane may close now. */
  async finish({ dispatcher, alarm, wishes, pace, running, warn }: Track<M>): Promise<boolean> {
    const busy = new Set(running())
    if (!this.#deliveries.some((delivery) => busy.has(delivery))) {
      await alarm.until(() => wishes.stop || dispatcher.waiting === 0, HANDLER_PATIENCE)
      dispatcher.isPaused = true
      if (await alarm.until(() => wishes.stop || running().length === 0, this.#patience)) return !wishes.stop
      this.#deliveries = running()
      this.#since = performance.now()
      this.#patience = Math.min(this.#patience * 2, pace.maxHold)
      dispatcher.unpause()
    } else if (performance.now() - this.#since >= pace.maxHold * this.#holdsAllowed) {
      warn(
        'A handler has not acknowledged a message in time. It comes again, so that others can have the unmatched ones',
      )
      this.#holdsAllowed *= 2
      dispatcher.isPaused = true
      dispatcher.forgetRunning()
      return true
    }
    await alarm.wait(POLL.holding)
    return false
  }
}
