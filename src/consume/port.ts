import { ourOptions, type SelectorOptions, toSettings } from './options.ts'
import type { Subscription } from './subscription.ts'

export interface WaitOptions extends SelectorOptions {
  /** Stops the waiting, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined
}

/** A subscription whose messages wait to be acknowledged one by one. */
export interface Feed<M> {
  subscription: Subscription<M>
  /** A message has left the feed's buffer, so another may come. */
  refill?(): void
  /** Ends it, and returns all that is not acknowledged to the queue. */
  close(): Promise<void>
}

/** What `receive`, `messages` and `request` need of a client, for one destination. */
export interface Port<M> {
  open(options: SelectorOptions, prefetch: number, onMessage: (message: M) => void): Feed<M>
  accept(message: M): void
}

/**
 * For clients whose own consumer cannot take just one message and leave the next. With no selector, one that matches
 * everything gets them a consumer of ours, which never has an unmatched message to keep.
 */
export function alwaysSelecting(...layers: SelectorOptions[]): SelectorOptions {
  const options = ourOptions(...layers)
  return toSettings(options).selector ? options : { ...options, selector: 'TRUE', unmatched: 'discard' }
}

const abortListeners = new WeakMap<AbortSignal, { all: Set<() => void>; notify(): void }>()

/** Thousands of requests may share one signal, which warns of a leak past ten listeners. Returns a way to stop. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {}
  const all = new Set<() => void>()
  const shared = abortListeners.get(signal) ?? {
    all,
    notify() {
      for (const each of [...all]) each()
    },
  }
  abortListeners.set(signal, shared)
  shared.all.add(listener)
  signal.addEventListener('abort', shared.notify)
  return () => {
    shared.all.delete(listener)
    if (shared.all.size === 0) signal.removeEventListener('abort', shared.notify)
  }
}
