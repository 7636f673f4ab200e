import { Alarm, ignore } from './alarm.ts'
import { badOption, closed } from './errors.ts'
import { type Feed, onAbort, type Port, type WaitOptions } from './port.ts'
import type { SelectorSubscription } from './subscription.ts'

export interface MessagesOptions extends WaitOptions {
  /** The most messages that are taken ahead of the loop and not acknowledged. Default: 32. */
  prefetch?: number | undefined
}

/** Leaving the loop ends the subscription, and what was not acknowledged goes back to the queue. */
export interface Messages<M> extends AsyncIterableIterator<M>, SelectorSubscription {}

/** Takes messages from a feed as they are asked for. */
class Puller<M> {
  readonly feed: Feed<M>
  readonly #buffer: M[] = []
  readonly #alarm = new Alarm()
  readonly #signal: AbortSignal | undefined
  readonly #stopListening: () => void
  #end: { error: Error | undefined } | undefined
  #isLent = false
  #closing: Promise<void> | undefined

  constructor(port: Port<M>, { signal, ...options }: WaitOptions, prefetch: number) {
    signal?.throwIfAborted()
    this.#signal = signal
    // A failure comes out of `next`.
    this.feed = port.open({ ...options, onError: ignore }, prefetch, (message) => {
      this.#buffer.push(message)
      this.#alarm.ring()
    })
    this.feed.subscription.demand = 0
    this.#stopListening = onAbort(signal, () => {
      // A message that the caller is working on can still be acknowledged. Their next call closes.
      if (!this.#isLent) void this.close()
      this.#alarm.ring()
    })
    void this.feed.subscription.ended.then((error) => {
      this.#end = { error }
      this.#alarm.ring()
    })
  }

  /** Resolves with nothing once the subscription has been ended on purpose. */
  async next(): Promise<M | undefined> {
    const { subscription } = this.feed
    this.#isLent = false
    if (this.#buffer.length === 0) {
      subscription.demand = 1
      subscription.resume()
    }
    await this.#alarm.until(() => this.#buffer.length > 0 || this.#end !== undefined || this.#signal?.aborted === true)
    this.#signal?.throwIfAborted()
    if (this.#end?.error) throw this.#end.error
    this.#isLent = true
    return this.#end ? undefined : this.#buffer.shift()
  }

  close(): Promise<void> {
    this.#stopListening()
    this.#closing ??= this.feed.close()
    return this.#closing
  }
}

export async function receiveFrom<M>(port: Port<M>, options: WaitOptions): Promise<M> {
  const puller = new Puller(port, options, 1)
  try {
    const message = await puller.next()
    if (message === undefined) throw closed('subscription')
    // The acknowledgement would make room for another message.
    await puller.feed.subscription.cancel()
    port.accept(message)
    return message
  } finally {
    await puller.close()
  }
}

export function messagesFrom<M>(port: Port<M>, { prefetch = 32, ...options }: MessagesOptions): Messages<M> {
  if (!Number.isInteger(prefetch) || prefetch < 1) throw badOption('prefetch must be a whole number above 0')
  const puller = new Puller(port, options, prefetch)
  const close = () => puller.close()
  async function* pull(): AsyncGenerator<M, void> {
    try {
      for (let message = await puller.next(); message !== undefined; message = await puller.next()) {
        puller.feed.refill?.()
        yield message
      }
    } finally {
      await close()
    }
  }
  const generator = pull()
  const iterator: AsyncIterableIterator<M> = {
    next: () => generator.next(),
    // A generator would not close before its first `next`, nor while one is waiting.
    return: () => close().then(() => generator.return()),
    [Symbol.asyncIterator]: () => iterator,
  }
  return puller.feed.subscription.decorate(iterator, close)
}
