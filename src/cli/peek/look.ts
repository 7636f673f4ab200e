import { unescape as percentDecode } from 'node:querystring'
import { rabbitmq } from '../../brokers/index.ts'
import type { SelectorOptions } from '../../consume/index.ts'
import type { JmsMessage, Selector } from '../../index.ts'
import type { Session } from '../connect/session.ts'
import { Failure } from '../exit.ts'
import { counted } from '../terminal.ts'

export interface Target {
  /** As it was typed. */
  text: string
  /** Without a prefix that tells the kind. */
  name: string
  /** Absent when neither the spelling nor a flag tells. */
  kind: 'queue' | 'topic' | undefined
}

export interface Seen extends JmsMessage {
  body: unknown
}

/** One look at a destination: what is asked for, and where the findings go. */
export interface Look {
  target: Target
  selector: Selector
  /** Every message is wanted, and not only the matches. */
  wantsAll: boolean
  allowsReordering: boolean
  allowsUnchecked: boolean
  /** Says how the destination is read, once the broker has agreed. Only a topic has no end. */
  begin(kind: 'queue' | 'stream' | 'topic'): void
  /** Only matches will be seen, and they are not to be checked again: the wire may drop what the broker saw. */
  filtersUpstream(): void
  see(message: Seen): void
  note(text: string): void
  /** Resolves when the output has room for more. */
  room(): Promise<unknown>
}

/** Holding costs the broker memory, and hides the messages from consumers. */
export const MOST_HELD = 50_000

export const unsafe = (why: string): Failure => new Failure('unsafe', `cannot peek safely: ${why}`)

export const missing = ({ text }: Target): Failure => new Failure('broker', `the broker has no ${JSON.stringify(text)}`)

export const unknownBroker = (product: string | undefined): Failure =>
  unsafe(`${product ?? 'this server'} is not a broker that is known to leave the messages in place`)

export function toTarget(text: string, isTopic: boolean | undefined): Target {
  const [prefix = ''] = /^(\/(amq\/)?queues?\/|\/topic\/|(queue|topic):\/\/)/.exec(text) ?? []
  const spelled = prefix ? (prefix.includes('topic') ? 'topic' : 'queue') : undefined
  const name = text.slice(prefix.length)
  if (!name) throw new Failure('badInput', 'the destination has no name')
  if (isTopic && spelled === 'queue') throw new Failure('badInput', `--topic was given, but ${text} names a queue`)
  return { text, name, kind: isTopic ? 'topic' : spelled }
}

/** Has the broker filter where it alone can decide. Only for a subscription whose deliveries are copies. */
export function pushing({ broker, peer }: Session, look: Look): SelectorOptions {
  const { selector, wantsAll } = look
  if (wantsAll || broker === rabbitmq || !broker.translate(selector, peer.protocol).exact) return {}
  look.filtersUpstream()
  return { selector, unmatched: 'discard' }
}

/** Classic reads a comma as a list of destinations of either kind, and a `?` as the start of options. */
export function classicName({ name }: Target): string {
  if (/[,?]/.test(name)) throw unsafe('ActiveMQ Classic would read this name as several, or as having options')
  return name
}

/** RabbitMQ's name for the queue or the routing key, which its AMQP 1.0 addresses percent-encode. */
export function rabbitName({ text, name }: Target): string {
  if (/^\/exchanges?\//.test(text)) {
    throw unsafe('a new binding can draw messages away from other queues, or from an alternate exchange. Name a queue')
  }
  return text.startsWith('/queues/') ? percentDecode(name) : name
}

/** RabbitMQ has no browser, so a queue is read by holding its messages. Returns how many to take. */
export function beginHolding(
  look: Look,
  queue: { type: string | undefined; ready: number; consumers: number },
): number {
  const { type, ready, consumers } = queue
  if (type === 'quorum') {
    throw unsafe(
      'a quorum queue counts each return towards its delivery limit, and then drops or dead-letters the message',
    )
  }
  if (type !== 'classic') throw unsafe('the queue is not of a type that is known to take messages back in place')
  if (consumers > 0 && ready > 0 && !look.allowsReordering) {
    throw unsafe(
      `the queue has ${counted(consumers, 'consumer')}, and later messages could overtake those held meanwhile. ` +
        'If their order does not matter, add --allow-reordering',
    )
  }
  look.begin('queue')
  if (ready > 0)
    look.note('RabbitMQ has no browser: each message read goes back in place, with its redelivered flag set')
  if (consumers > 0) look.note("messages that the queue's consumers have not acknowledged cannot be seen")
  return Math.min(ready, MOST_HELD)
}

export function endHolding(ready: number): void {
  if (ready > MOST_HELD) throw new Failure('incomplete', `only the first ${counted(MOST_HELD, 'message')} can be held`)
}
