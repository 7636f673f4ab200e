import type { Message } from 'amqplib'
import type { Peer } from '../../src/brokers/broker.ts'
import { binaryId } from '../../src/brokers/ids.ts'
import {
  absent,
  isBookkeeping,
  jmsDeliveryCount,
  jmsDeliveryMode,
  jmsPriority,
  numberIn,
  own,
  rabbitType,
  toJmsMessage,
  type Wire,
} from '../../src/consume/wire.ts'
import type { JmsMessage } from '../../src/evaluate/jms-message.ts'
import type { Reader } from '../../src/evaluate/message-view.ts'
import { encodedOf } from './encoded.ts'
import { findLong } from './wire-bytes.ts'

type Tagged = { '!': 'timestamp'; value: number } | { '!': 'decimal'; value: { places: number; digits: number } }

function restore(value: unknown, name: string, message: Message): unknown {
  if (typeof value === 'number') {
    const bytes = Math.abs(value) > Number.MAX_SAFE_INTEGER && encodedOf(message)
    return (bytes && findLong(bytes, name)) || value
  }
  const tagged = value as Tagged | null
  if (tagged?.['!'] === 'decimal') return Number(`${numberIn(tagged.value?.digits)}e-${numberIn(tagged.value?.places)}`)
  return tagged?.['!'] === 'timestamp' ? new Date(numberIn(tagged.value) * 1000) : value
}

/** RabbitMQ moves an AMQP 1.0 id that is binary, or longer than 255 bytes, to a header. */
const movedId = (value: unknown): unknown => (Buffer.isBuffer(value) ? binaryId(value.toString('hex')) : value)

const READERS: Readonly<Record<string, Reader<Message>>> = {
  'x-message-id': absent,
  'x-correlation-id': absent,
  JMSPriority: ({ properties }) => jmsPriority(properties.priority),
  JMSDeliveryMode: ({ properties }) => jmsDeliveryMode(properties.deliveryMode === 2),
  JMSTimestamp: ({ properties }) => (properties.timestamp ?? 0) * 1000,
  JMSType: ({ properties }) => rabbitType(properties.type),
  JMSMessageID: ({ properties }) => properties.messageId ?? movedId(properties.headers?.['x-message-id']),
  JMSCorrelationID: ({ properties }) => properties.correlationId ?? movedId(properties.headers?.['x-correlation-id']),
  JMSXGroupID: ({ properties }) => properties.headers?.JMSXGroupID ?? properties.appId,
  JMSXGroupSeq: ({ properties }) => numberIn(properties.headers?.JMSXGroupSeq) || undefined,
  JMSXAppID: ({ properties }) => properties.headers?.JMSXAppID ?? properties.appId,
  JMSXUserID: ({ properties }) => properties.headers?.JMSXUserID ?? properties.userId,
  JMSXDeliveryCount: ({ properties, fields }) =>
    jmsDeliveryCount(properties.headers?.['x-delivery-count'], fields?.redelivered),
}

const wire: Wire<Message> = {
  reader: (name) => (isBookkeeping(name) ? absent : own(READERS, name)),
  properties: (message) => message.properties.headers,
  restore,
  names: (message) => Object.keys(message.properties.headers ?? {}),
}

/** AMQP 0-9-1 fixes where each header goes, so one wire serves every broker. */
export function wireFor(_peer: Peer): Wire<Message> {
  return wire
}

/**
 * The JMS headers and properties of an AMQP 0-9-1 message. Longs past 2^53, which amqplib rounds, are recovered only for
 * a message that arrived on a wrapped channel.
 */
export function toJms(message: Message): JmsMessage {
  return toJmsMessage(wire, message)
}
