import { like, selector } from '../evaluate/template.ts'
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
/** An inbox for our own ids stays open this long after its last request, since opening one costs several round trips. */
const LINGER = 1000
/** The most characters of users' ids in one selector. Classic takes 10 kB, and an id may be pushed in several forms. */
const LONGEST_LIST = 3000

/** One subscription to replies, and the requests that wait on it. */
class Inbox<M> {
  readonly waiting = new Map<unknown, Deferred<M>>()
  /** It opens after the current tick, so that requests made together can join it. */
  readonly opened: Promise<Feed<M>>
  listLength = 0
  isOpen = false
  lingering: ReturnType<typeof setTimeout> | undefined

  constructor({ replies, correlationIdOf }: Exchange<M>, options: () => SelectorOptions) {
    this.opened = Promise.resolve().then(() => {
      this.isOpen = true
      // A reply that nobody waits for any more is still ours, and would otherwise stay in the queue for good.
      const feed = replies.open({ ...options(), onError: ignore }, REPLY_PREFETCH, (reply) => {
        replies.accept(reply)
        feed.refill?.()
        this.waiting.get(correlationIdOf(reply))?.resolve(reply)
      })
      return feed
    })
  }
}

/** One client's requests. Its ids share a prefix, so that one subscription takes the replies to all of them. */
export class Requests<M> {
  readonly #prefix = `${randomId()}-`
  readonly #open = new Set<Inbox<M>>()
  /** The newest inbox for each reply destination and kind of id. */
  readonly #newest = new Map<string, Inbox<M>>()
  readonly #idsInUse = new Set<string>()
  readonly #onIdle: (() => Promise<void>) | undefined
  #count = 0

  /** `onIdle` releases what sending has opened. */
  constructor(onIdle?: () => Promise<void>) {
    this.#onIdle = onIdle
  }

  async request(exchange: Exchange<M>, { signal, ...options }: Omit<RequestOptions, 'replyTo'>): Promise<M> {
    signal?.throwIfAborted()
    if (!exchange.replyTo) throw badOption('request needs replyTo, the destination of the reply')
    const isOurs = exchange.correlationId === undefined
    const id = exchange.correlationId ?? `${this.#prefix}${++this.#count}`
    if (this.#idsInUse.has(id)) throw badOption('Another request with this correlation id is still waiting')

    const key = `${isOurs} ${exchange.replyTo}`
    const inbox = this.#inboxFor(key, exchange, options)
    const reply = deferred<M>()
    clearTimeout(inbox.lingering)
    inbox.waiting.set(id, reply)
    inbox.listLength += id.length + 4
    this.#idsInUse.add(id)
    const stopListening = onAbort(signal, () => reply.reject(signal?.reason))
    inbox.opened
      .then(({ subscription }) => subscription.ready)
      .then(() => (signal?.aborted ? undefined : exchange.send(id)))
      .catch(reply.reject)
    try {
      return await reply.promise
    } finally {
      stopListening()
      inbox.waiting.delete(id)
      this.#idsInUse.delete(id)
      if (inbox.waiting.size === 0 && this.#open.has(inbox)) {
        if (isOurs) inbox.lingering = setTimeout(() => this.#close(key, inbox), LINGER)
        else await this.#close(key, inbox)
      }
    }
  }

  #inboxFor(key: string, exchange: Exchange<M>, options: SelectorOptions): Inbox<M> {
    const isOurs = exchange.correlationId === undefined
    const newest = this.#newest.get(key)
    if (newest && (isOurs || (!newest.isOpen && newest.listLength < LONGEST_LIST))) return newest

    const inbox: Inbox<M> = new Inbox(exchange, () => ({
      ...options,
      selector: isOurs
        ? selector`JMSCorrelationID LIKE ${like`${this.#prefix}%`}`
        : selector`JMSCorrelationID IN ${[...inbox.waiting.keys()] as string[]}`,
    }))
    this.#open.add(inbox)
    this.#newest.set(key, inbox)
    const fail = (error: unknown) => {
      for (const reply of inbox.waiting.values()) reply.reject(error ?? closed('subscription'))
      return this.#close(key, inbox)
    }
    inbox.opened.then(({ subscription }) => subscription.ended).then(fail, fail)
    return inbox
  }

  async #close(key: string, inbox: Inbox<M>): Promise<void> {
    clearTimeout(inbox.lingering)
    if (!this.#open.delete(inbox)) return
    if (this.#newest.get(key) === inbox) this.#newest.delete(key)
    await Promise.all([inbox.opened.then((feed) => feed.close(), ignore), this.#open.size === 0 && this.#onIdle?.()])
  }
}
