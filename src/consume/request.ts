import { selector } from '../evaluate/template.ts'
import { type Deferred, deferred, ignore } from './alarm.ts'
import { badOption, closed } from './errors.ts'
import type { SelectorOptions } from './options.ts'
import { type Feed, onAbort, type Port } from './port.ts'
import { randomId } from './random-id.ts'

export interface RequestOptions<Destination = string>
  extends Pick<SelectorOptions, 'logger' | 'pushdown' | 'unmatched'> {
  /** Where the reply is to go. Other processes may take their own replies from the same queue. */
  replyTo: Destination
  /** Stops the waiting, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined
}

/** What a client does for one request. */
export interface Exchange<M> {
  /** The name of the reply destination. */
  replyTo: string | undefined
  replies: Port<M>
  correlationIdOf(reply: M): unknown
  /** The id that the user gave the request, if any. */
  correlationId: string | undefined
  send(correlationId: string): Promise<void> | void
}

const REPLY_PREFETCH = 256
/** An inbox stays open this long after its last request, since opening one costs several round trips. */
const LINGER = 1000

interface Inbox<M> {
  feed: Feed<M>
  waiting: Map<unknown, Deferred<M>>
  lingering?: ReturnType<typeof setTimeout>
}

/** One client's requests. Its ids share a prefix, so that one subscription takes the replies to all of them. */
export class Requests<M> {
  readonly #prefix = `${randomId()}-`
  readonly #inboxes = new Map<string, Inbox<M>>()
  readonly #onIdle: (() => Promise<void>) | undefined
  #count = 0

  /** `onIdle` releases what sending has opened. */
  constructor(onIdle?: () => Promise<void>) {
    this.#onIdle = onIdle
  }

  async request(
    exchange: Exchange<M>,
    { signal, logger, pushdown, unmatched }: Omit<RequestOptions, 'replyTo'>,
  ): Promise<M> {
    signal?.throwIfAborted()
    if (!exchange.replyTo) throw badOption('request needs replyTo, the destination of the reply')
    const { correlationId: own } = exchange
    const id = own ?? `${this.#prefix}${++this.#count}`
    const key = JSON.stringify([exchange.replyTo, own])
    const replies = own === undefined ? `JMSCorrelationID LIKE '${this.#prefix}%'` : selector`JMSCorrelationID = ${own}`
    const inbox =
      this.#inboxes.get(key) ?? this.#open(key, exchange, { selector: replies, logger, pushdown, unmatched })
    if (inbox.waiting.has(id)) throw badOption('Another request with this correlation id is still waiting')

    const reply = deferred<M>()
    clearTimeout(inbox.lingering)
    inbox.waiting.set(id, reply)
    const stopListening = onAbort(signal, () => reply.reject(signal?.reason))
    inbox.feed.subscription.ready.then(() => (signal?.aborted ? undefined : exchange.send(id))).catch(reply.reject)
    try {
      return await reply.promise
    } finally {
      stopListening()
      inbox.waiting.delete(id)
      if (own !== undefined) await this.#close(key, inbox)
      else if (inbox.waiting.size === 0 && this.#inboxes.get(key) === inbox) {
        inbox.lingering = setTimeout(() => this.#close(key, inbox), LINGER)
      }
    }
  }

  #open(key: string, { replies, correlationIdOf }: Exchange<M>, options: SelectorOptions): Inbox<M> {
    const waiting = new Map<unknown, Deferred<M>>()
    // A reply that nobody waits for any more is still ours, and would otherwise stay in the queue for good.
    const feed = replies.open({ ...options, onError: ignore }, REPLY_PREFETCH, (reply) => {
      replies.accept(reply)
      feed.refill?.()
      waiting.get(correlationIdOf(reply))?.resolve(reply)
    })
    const inbox: Inbox<M> = { feed, waiting }
    this.#inboxes.set(key, inbox)
    void feed.subscription.ended.then((error) => {
      for (const reply of waiting.values()) reply.reject(error ?? closed('subscription'))
      return this.#close(key, inbox)
    })
    return inbox
  }

  async #close(key: string, inbox: Inbox<M>): Promise<void> {
    clearTimeout(inbox.lingering)
    if (this.#inboxes.get(key) !== inbox) return
    this.#inboxes.delete(key)
    await Promise.all([inbox.feed.close(), this.#inboxes.size === 0 && this.#onIdle?.()])
  }
}
