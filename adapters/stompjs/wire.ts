import type { IMessage } from '@stomp/stompjs'
import type { Peer } from '../../src/brokers/broker.ts'
import { binaryId, uuidId } from '../../src/brokers/ids.ts'
import { artemis, classic, rabbitmq, recognise } from '../../src/brokers/index.ts'
import {
  absent,
  isBookkeeping,
  jmsDeliveryCount,
  jmsDeliveryMode,
  jmsPriority,
  own,
  rabbitType,
  toJmsMessage,
  type Wire,
} from '../../src/consume/wire.ts'
import type { JmsMessage } from '../../src/evaluate/jms-message.ts'
import type { Reader } from '../../src/evaluate/message-view.ts'

type Frame = Pick<IMessage, 'headers'>
type Readers = Readonly<Record<string, Reader<Frame>>>

const REPAIRS: Readonly<Record<string, string>> = {
  c: ':',
  n: '\n',
  r: '\r',
  '\\': '\\',
  ':': '\\c',
  '\n': '\\n',
  '\r': '\\r',
}

/** stompjs unescapes nothing on STOMP 1.1, and on 1.2 reads the `\\n` of `C:\\new` as a backslash and a line break. */
function repair(value: string, frame: Frame): string {
  const unescaped = (frame as { escapeHeaderValues?: boolean }).escapeHeaderValues
  if (unescaped === undefined) return value
  return value.replace(unescaped ? /\\[:\n\r]/g : /\\[cnr\\]/g, (pair) => REPAIRS[pair[1] as string] as string)
}

function text(frame: Frame, name: string): string | undefined {
  const value: unknown = frame.headers[name]
  if (typeof value !== 'string') return undefined
  return value.includes('\\') ? repair(value, frame) : value
}

function integer(frame: Frame, name: string): number | undefined {
  const value = Number(frame.headers[name] || Number.NaN)
  return Number.isInteger(value) ? value : undefined
}

/** Artemis and Classic spell out the AMQP type of an id. */
function id(frame: Frame, name: string): string | undefined {
  const spelled = text(frame, name)
  const [, type, value = ''] = spelled?.match(/^(?:ID:)?AMQP_(ULONG|UUID|BINARY|STRING|NO_PREFIX):(.*)/s) ?? []
  if (!type) return spelled
  return type === 'UUID' ? uuidId(value) : type === 'BINARY' ? binaryId(value) : value
}

const hidden = (names: string): Readers => Object.fromEntries(names.split(' ').map((name) => [name, absent]))

const COMMON: Readers = {
  ...hidden('destination subscription ack message-id receipt content-length content-type reply-to redelivered'),
  ...hidden('priority persistent timestamp type correlation-id'),
  JMSPriority: (frame) => jmsPriority(integer(frame, 'priority')),
  JMSDeliveryMode: (frame) => jmsDeliveryMode(frame.headers.persistent === 'true'),
  JMSTimestamp: (frame) => integer(frame, 'timestamp') ?? 0,
  JMSType: (frame) => text(frame, 'type'),
  JMSMessageID: (frame) => id(frame, 'message-id'),
  JMSCorrelationID: (frame) => id(frame, 'correlation-id'),
  JMSXGroupSeq: (frame) => integer(frame, 'JMSXGroupSeq') || integer(frame, '_AMQ_GROUP_SEQUENCE') || undefined,
  JMSXDeliveryCount: (frame) =>
    jmsDeliveryCount(frame.headers['x-delivery-count'], frame.headers.redelivered === 'true'),
}

const CLASSIC: Readers = { ...COMMON, ...hidden('expires original-destination') }

const ARTEMIS: Readers = {
  ...COMMON,
  ...hidden('expires NATIVE_MESSAGE_ID _AMQ_GROUP_ID _AMQ_GROUP_SEQUENCE'),
  JMSMessageID: (frame) => id(frame, 'NATIVE_MESSAGE_ID'),
  JMSXGroupID: (frame) => text(frame, '_AMQ_GROUP_ID') ?? text(frame, 'JMSXGroupID'),
}

const RABBITMQ: Readers = {
  ...COMMON,
  ...hidden('amqp-message-id app-id user-id expiration content-encoding x-message-id x-correlation-id'),
  JMSTimestamp: (frame) => (integer(frame, 'timestamp') ?? 0) * 1000,
  JMSType: (frame) => rabbitType(text(frame, 'type')),
  JMSMessageID: (frame) => text(frame, 'amqp-message-id') ?? text(frame, 'x-message-id'),
  JMSCorrelationID: (frame) => text(frame, 'correlation-id') ?? text(frame, 'x-correlation-id'),
  JMSXGroupID: (frame) => text(frame, 'JMSXGroupID') ?? text(frame, 'app-id'),
  JMSXAppID: (frame) => text(frame, 'JMSXAppID') ?? text(frame, 'app-id'),
  JMSXUserID: (frame) => text(frame, 'JMSXUserID') ?? text(frame, 'user-id'),
}

const readerIn = (readers: Readers, name: string): Reader<Frame> =>
  own(readers, name) ?? (isBookkeeping(name) ? absent : (frame) => text(frame, name))

const wire = (reader: (name: string) => Reader<Frame>): Wire<Frame> => ({
  reader,
  properties: absent,
  names: (frame) => Object.keys(frame.headers),
})

const KNOWN = new Map([
  [artemis, wire((name) => readerIn(ARTEMIS, name))],
  [classic, wire((name) => readerIn(CLASSIC, name))],
  [rabbitmq, wire((name) => readerIn(RABBITMQ, name))],
])

/** Tells the broker by the form of each frame's `message-id`, which on Artemis and RabbitMQ names only the delivery. */
const anyBroker = wire((name) => {
  const [onArtemis, onRabbit, elsewhere] = [readerIn(ARTEMIS, name), readerIn(RABBITMQ, name), readerIn(CLASSIC, name)]
  if (![ARTEMIS, RABBITMQ, CLASSIC].some((readers) => own(readers, name))) return elsewhere
  return (frame) => {
    const handle = frame.headers['message-id'] ?? ''
    return (handle.includes('@@session-') ? onRabbit : /^\d+,\d+$/.test(handle) ? onArtemis : elsewhere)(frame)
  }
})

export function wireFor(peer: Peer): Wire<IMessage> {
  return KNOWN.get(recognise(peer)) ?? anyBroker
}

/** The JMS headers and properties of a STOMP message. Its properties are text: compare them with `convertStrings`. */
export function toJms(message: Frame): JmsMessage {
  return toJmsMessage(anyBroker, message)
}
