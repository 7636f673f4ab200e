/** Lets one loop sleep until something happens or time is up. */
export class Alarm {
  #wake: (() => void) | undefined

  ring(): void {
    this.#wake?.()
  }

  wait(milliseconds = Infinity): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer)
        this.#wake = undefined
        resolve()
      }
      const timer = milliseconds === Infinity ? undefined : setTimeout(wake, Math.max(milliseconds, 0))
      this.#wake = wake
    })
  }

  /** Resolves with whether `done` came to hold in time. It is asked again at each ring. */
  async until(done: () => boolean, milliseconds = Infinity): Promise<boolean> {
    const deadline = performance.now() + milliseconds
    while (!done()) {
      const left = deadline - performance.now()
      if (left <= 0) return false
      await this.wait(left)
    }
    return true
  }
}

export interface Deferred<T> {
  promise: Promise<T>
  resolve(value: T): void
  reject(error: unknown): void
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T = void>(): Deferred<T> {
  const result = {} as Deferred<T>
  result.promise = new Promise((resolve, reject) => Object.assign(result, { resolve, reject }))
  return result
}

export const ignore = (): void => {}
