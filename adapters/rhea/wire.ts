import type { Message } from 'rhea'
import type { Peer } from '../../src/brokers/broker.ts'
import { binaryId, uuidId } from '../../src/brokers/ids.ts'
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
import { canonical } from '../../src/syntax/numbers.ts'
import { encodedOf } from './encoded.ts'
import { findEntry, findField, Section } from './wire-bytes.ts'

const Type = { boolean: 0x56, ulong: 0x80, long: 0x81, uuid: 0x98 } as const
const Field = { messageId: 0, correlationId: 5 } as const

/** rhea shows one encoding of booleans as 1 and 0, and a long past 2^53 rounded or as eight bytes. */
function isAmbiguous(value: unknown): boolean {
  if (typeof value === 'number') return value === 0 || value === 1 || Math.abs(value) > Number.MAX_SAFE_INTEGER
  return Buffer.isBuffer(value) && value.length === 8
}

function reread(value: unknown, bytes: Buffer, at: number | undefined): unknown {
  if (at === undefined) return value
  if (bytes[at] === Type.boolean) return value !== 0
  if (bytes[at] === Type.long) return canonical(bytes.readBigInt64BE(at + 1))
  return bytes[at] === Type.ulong ? canonical(bytes.readBigUInt64BE(at + 1)) : value
}

function restore(value: unknown, name: string, message: Message, isAnnotation = false): unknown {
  const bytes = isAmbiguous(value) && encodedOf(message)
  if (!bytes) return value
  return reread(
    value,
    bytes,
    findEntry(bytes, isAnnotation ? Section.annotations : Section.applicationProperties, name),
  )
}

function id(value: unknown, field: number, message: Message): unknown {
  if (value === undefined || value === null || typeof value === 'string') return value ?? undefined
  const bytes = encodedOf(message)
  const at = bytes && findField(bytes, field)
  const exact = bytes ? reread(value, bytes, at) : value
  if (!Buffer.isBuffer(exact)) return String(exact)
  const hex = exact.toString('hex')
  const isUuid = bytes && at ? bytes[at] === Type.uuid : exact.length === 16
  return isUuid ? uuidId(hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')) : binaryId(hex)
}

/** RabbitMQ annotates each delivery with the exchange that it was published to. */
const isFromRabbit = (message: Message): boolean => message.message_annotations?.['x-exchange'] !== undefined

/** RabbitMQ moves the `x-` headers of other protocols among the annotations. */
function extension(message: Message, name: string): unknown {
  const value = own(message.application_properties, name)
  if (value !== undefined) return restore(value, name, message)
  return isFromRabbit(message) ? restore(own(message.message_annotations, name), name, message, true) : undefined
}

const ROUTING_ANNOTATIONS = ['x-exchange', 'x-routing-key', 'x-basic-type']

const READERS: Readonly<Record<string, Reader<Message>>> = {
  ...Object.fromEntries(
    ROUTING_ANNOTATIONS.map((name) => [name, (message: Message) => message.application_properties?.[name]]),
  ),
  JMSPriority: (message) => jmsPriority(message.priority),
  JMSDeliveryMode: (message) => jmsDeliveryMode(message.durable),
  JMSTimestamp: (message) => Number(message.creation_time ?? 0),
  JMSType: (message) => message.subject ?? rabbitType(message.message_annotations?.['x-basic-type']),
  JMSMessageID: (message) => id(message.message_id, Field.messageId, message),
  JMSCorrelationID: (message) => id(message.correlation_id, Field.correlationId, message),
  JMSXGroupID: (message) => message.application_properties?.JMSXGroupID ?? message.group_id,
  JMSXGroupSeq: (message) =>
    numberIn(message.group_sequence ?? message.application_properties?.JMSXGroupSeq) || undefined,
  JMSXAppID: (message) =>
    message.application_properties?.JMSXAppID ?? (isFromRabbit(message) ? message.group_id : undefined),
  JMSXUserID: (message) => message.application_properties?.JMSXUserID ?? message.user_id?.toString(),
  JMSXDeliveryCount: (message) =>
    jmsDeliveryCount(message.delivery_count, isFromRabbit(message) && message.first_acquirer === false),
}

const wire: Wire<Message> = {
  reader(name) {
    if (isBookkeeping(name)) return absent
    return own(READERS, name) ?? (name.startsWith('x-') ? (message) => extension(message, name) : undefined)
  },
  properties: (message) => message.application_properties,
  restore,
  names: (message) => Object.keys({ ...message.application_properties, ...message.message_annotations }),
}

/** An AMQP 1.0 message says enough about its broker, so one wire serves them all. */
export function wireFor(_peer: Peer): Wire<Message> {
  return wire
}

/**
 * The JMS headers and properties of an AMQP 1.0 message. Longs past 2^53, and the booleans that rhea shows as 1 and 0,
 * are recovered only for a message that arrived on a wrapped connection.
 */
export function toJms(message: Message): JmsMessage {
  return toJmsMessage(wire, message)
}
