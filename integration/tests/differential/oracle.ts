import type { JmsMessage, Selector } from 'jms-selector'
import type { BrokerName } from 'jms-selector/testing'
import type { PropertyValue, Protocol, TestMessage } from '../support/live.ts'

// What the engine is asked about is worked out from what was sent, never from what arrived, and it differs from what
// was sent only as the tables in docs/brokers.md say.

export type Producer = Protocol | 'jms'

export interface Published {
  sent: TestMessage
  by: Producer
  /** The message as a broker's selector sees it. */
  stored: JmsMessage
}

const plain = (value: PropertyValue | undefined) => (value && typeof value === 'object' ? value.value : value)

const mapValues = (message: TestMessage, map: (value: PropertyValue) => unknown) =>
  Object.fromEntries(
    Object.entries(message.properties ?? {}).map(([name, value]) => [name, value === undefined ? value : map(value)]),
  ) as JmsMessage['properties']

/** Leaves out what this producer cannot send to this broker. */
export function sendable(broker: BrokerName, by: Producer, message: TestMessage): TestMessage {
  const properties = { ...message.properties }
  // JMS has no hyphens in names, and Erlang no NaN or infinities.
  if (by === 'jms') delete properties['x-tier']
  // RabbitMQ fails an AMQP 1.0 session on a null annotation in a stream.
  if (broker === 'rabbitmq') properties['x-tier'] ??= undefined
  for (const [name, value] of Object.entries(properties)) {
    const number = plain(value)
    // OpenWire mangles what lies outside the Basic Multilingual Plane.
    if (broker === 'classic' && by === 'jms' && value === 'é😀') delete properties[name]
    if (broker === 'rabbitmq' && typeof number === 'number' && !Number.isFinite(number)) delete properties[name]
  }
  return { ...message, properties }
}

export function published(broker: BrokerName, by: Producer, sent: TestMessage, assigned?: object): Published {
  const headers: JmsMessage['headers'] = {
    JMSPriority: 4,
    JMSDeliveryMode: by === 'jms' ? 'PERSISTENT' : 'NON_PERSISTENT',
    JMSTimestamp: 0,
    ...sent.headers,
    ...assigned,
  }
  if (by === 'stomp' && broker !== 'rabbitmq') {
    Object.assign(headers, { JMSMessageID: undefined, JMSTimestamp: Date.now() })
  }
  if (broker === 'classic') {
    headers.JMSMessageID ??= 'ID:assigned'
    headers.JMSTimestamp ||= Date.now()
  }
  const properties = mapValues(sent, (value) =>
    by === 'stomp' && value !== null ? String(plain(value)) : plain(value),
  )
  return { sent, by, stored: { headers, properties } }
}

/** As Java prints a float or a double, for the values in use. */
function javaText(value: PropertyValue): string {
  if (!value || typeof value !== 'object' || !/float|double/.test(value.type)) return String(plain(value))
  const number = Number(value.value)
  if (!Number.isFinite(number)) return String(number)
  const digits = value.type === 'float' ? Number(number.toPrecision(8)) : number
  const text = Math.abs(digits) < 1e7 ? `${Object.is(digits, -0) ? '-' : ''}${digits}` : digits.toExponential()
  return text.replace(/^-?\d+(?=e|$)/, '$&.0').replace('e+', 'E')
}

/** The message as this consumer's wire carries it. */
function onWire(broker: BrokerName, consumer: Protocol, { sent, by, stored }: Published): JmsMessage {
  const headers = { ...stored.headers }
  let { properties } = stored
  if (broker === 'rabbitmq' && consumer !== 'amqp10' && (by === 'amqp10' || by === 'jms')) {
    headers.JMSType = undefined
    headers.JMSTimestamp = Math.floor((headers.JMSTimestamp ?? 0) / 1000) * 1000
  }
  if (broker === 'artemis' && consumer === 'stomp' && by === 'jms') headers.JMSMessageID = undefined
  if (broker === 'classic' && by === 'amqp10') {
    if (consumer === 'amqp10')
      Object.assign(headers, {
        JMSMessageID: sent.headers?.JMSMessageID,
        JMSTimestamp: sent.headers?.JMSTimestamp ?? 0,
      })
    else headers.JMSMessageID = headers.JMSMessageID?.replace(/^(?!ID:)/, 'ID:')
  }
  if (consumer === 'stomp' && by !== 'stomp') {
    properties = mapValues(sent, (value) => {
      if (broker !== 'rabbitmq') return value === null && broker === 'artemis' ? '' : javaText(value)
      const isCarried = typeof value === 'string' || /^(int|long)$/.test((value as { type?: string })?.type ?? '')
      return isCarried ? javaText(value) : undefined
    })
  }
  return { headers, properties }
}

/**
 * Whether the message must arrive. Undefined where the client takes part and the wire has dropped something that the
 * answer turns on, since the broker and the client then see different messages.
 */
export function mustArrive(
  selector: Selector,
  message: Published,
  path: { broker: BrokerName; consumer: Protocol; where: 'broker' | 'client' | 'both' },
): boolean | undefined {
  const inBroker = selector.matches(message.stored)
  if (path.where === 'broker') return inBroker
  const inClient = selector.matches(onWire(path.broker, path.consumer, message))
  return path.where === 'client' || inClient === inBroker ? inClient : undefined
}
