import type { JmsMessage } from '../evaluate/jms-message.ts'
import { type MessageView, readerOf } from '../evaluate/message-view.ts'
import { HEADER_NAMES, isHeaderName } from '../syntax/tree.ts'

/** How one client's messages, from one kind of broker, read as JMS messages. */
export interface Wire<M> extends MessageView<M> {
  /** Every name that may have a value in this message, the six headers and the JMSX properties apart. */
  names(message: M): Iterable<string>
}

const JMSX_NAMES = ['JMSXGroupID', 'JMSXGroupSeq', 'JMSXUserID', 'JMSXAppID', 'JMSXDeliveryCount']

/** Copies out all that a selector could read through the wire. */
export function toJmsMessage<M>(wire: Wire<M>, message: M): JmsMessage {
  function collect(names: readonly string[]): Record<string, never> {
    const values: Record<string, unknown> = {}
    for (const name of names) {
      const value = readerOf(wire, name)(message)
      if (value === undefined) continue
      // Assigning `__proto__` would set the prototype.
      if (name in values)
        Object.defineProperty(values, name, { value, enumerable: true, writable: true, configurable: true })
      else values[name] = value
    }
    return values as Record<string, never>
  }
  const propertyNames = [...wire.names(message), ...JMSX_NAMES].filter((name) => !isHeaderName(name))
  return { headers: collect(HEADER_NAMES), properties: collect(propertyNames) }
}

export function own<T>(table: Readonly<Record<string, T>> | null | undefined, name: string): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined
}

/** The reader of a name that belongs to the protocol or the broker, and not to the message. */
export const absent = (): undefined => undefined

/** A producer can send a table where a number belongs, and converting one can throw. */
export const numberIn = (value: unknown): number => (typeof value === 'object' ? Number.NaN : Number(value))

/** AMQP allows priorities up to 255, which JMS brokers treat as 9. */
export const jmsPriority = (priority: number | undefined): number => Math.min(priority ?? 4, 9)

export const jmsDeliveryMode = (persistent: unknown): string => (persistent ? 'PERSISTENT' : 'NON_PERSISTENT')

/** A quorum queue counts earlier deliveries; elsewhere a flag says only that there was one. */
export const jmsDeliveryCount = (earlier: unknown, redelivered: boolean): number =>
  1 + (numberIn(earlier) || (redelivered ? 1 : 0))

/** RabbitMQ puts this in place of the type when the body is an AMQP 1.0 value. */
export const rabbitType = (type: unknown): unknown => (type === 'amqp-1.0' ? undefined : type)

/** Names that a broker or a STOMP client leaves among the properties for its own use. */
export const isBookkeeping = (name: string): boolean =>
  /^(JMS_AMQP_|x-opt-jms-|(content-length|destination-type|__AMQ_CID|_AMQ_(ROUTING_TYPE|PREFIX|CONTENT_TYPE))$)/.test(
    name,
  )
