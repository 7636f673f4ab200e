import type { IMessage, IPublishParams } from '@stomp/stompjs'
import type { Message as AmqplibMessage, Options } from 'amqplib'
import rhea, { type EventContext, type Message as RheaMessage } from 'rhea'
import type { BrokerName } from '../../launcher/index.ts'
import type { Destination } from './destinations.ts'

/** A number with its JMS type fixed. A plain number is encoded as the client chooses. */
export interface TypedNumber {
  type: 'byte' | 'short' | 'int' | 'long' | 'float' | 'double'
  value: number | bigint
}

export type PropertyValue = string | number | bigint | boolean | null | TypedNumber

export interface TestMessage {
  body: string
  headers?: {
    JMSDeliveryMode?: 'PERSISTENT' | 'NON_PERSISTENT'
    JMSPriority?: number
    JMSCorrelationID?: string
    JMSType?: string
    /** A Java producer assigns its own, and so do Artemis and Classic for a STOMP producer. */
    JMSMessageID?: string
    /** As JMSMessageID. RabbitMQ's STOMP and 0-9-1 keep whole seconds. */
    JMSTimestamp?: number
  }
  properties?: Record<string, PropertyValue | undefined>
}

/** The body as text, of what a stompjs, rhea or amqplib handler gets. */
export function bodyOf(delivered: IMessage | EventContext | RheaMessage | AmqplibMessage | null): string {
  const { message = delivered } = delivered as { message?: unknown }
  const frame = message as Partial<IMessage>
  // Stock Classic hands an AMQP producer's whole message to STOMP consumers still encoded.
  const encoded = frame.headers?.JMS_AMQP_NATIVE && frame.binaryBody
  const { body, content } = (encoded ? rhea.message.decode(Buffer.from(encoded)) : message) as RheaMessage & {
    content?: Buffer
  }
  return String(content ?? body?.content ?? body ?? '')
}

/** What stompjs's `publish` takes. Every value becomes text, and a null is left out. */
export function toStomp(broker: BrokerName, { stomp }: Destination, message: TestMessage): IPublishParams {
  const { headers = {} } = message
  const all = {
    ...mapProperties(message, ({ value }) => value),
    ...present({
      persistent: isPersistent(message),
      priority: headers.JMSPriority,
      'correlation-id': headers.JMSCorrelationID,
      type: headers.JMSType,
      ...(broker === 'rabbitmq' && { 'amqp-message-id': headers.JMSMessageID, timestamp: seconds(message) }),
    }),
  }
  const text = Object.entries(present(all)).map(([name, value]) => [name, String(value)])
  return {
    destination: stomp.destination,
    body: message.body,
    headers: { ...stomp.sendHeaders, ...Object.fromEntries(text) },
  }
}

/** What a rhea sender's `send` takes. */
export function toRhea(broker: BrokerName, message: TestMessage): RheaMessage {
  const { headers = {} } = message
  return {
    // RabbitMQ hands an AMQP value to its other protocols still encoded.
    body: broker === 'rabbitmq' ? rhea.message.data_section(Buffer.from(message.body)) : message.body,
    ...present({
      durable: isPersistent(message),
      priority: headers.JMSPriority,
      correlation_id: headers.JMSCorrelationID,
      subject: headers.JMSType,
      message_id: headers.JMSMessageID,
      creation_time: headers.JMSTimestamp === undefined ? undefined : new Date(headers.JMSTimestamp),
      application_properties: mapProperties(message, ({ type, value }) => {
        if (type !== 'long') return rhea.types[`wrap_${type}`](Number(value))
        const bytes = Buffer.alloc(8)
        bytes.writeBigInt64BE(BigInt(value))
        return rhea.types.wrap_long(bytes)
      }),
    }),
  }
}

/** The options that amqplib's `publish` takes. */
export function toAmqplib(message: TestMessage): Options.Publish {
  const { headers = {} } = message
  return present({
    persistent: isPersistent(message),
    priority: headers.JMSPriority,
    correlationId: headers.JMSCorrelationID,
    type: headers.JMSType,
    messageId: headers.JMSMessageID,
    timestamp: seconds(message),
    headers: mapProperties(message, ({ type, value }) => ({ '!': type, value })),
  })
}

function mapProperties({ properties }: TestMessage, encode: (number: TypedNumber) => unknown) {
  if (!properties) return undefined
  const encoded = Object.entries(properties)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => {
      if (typeof value === 'bigint') return [name, encode({ type: 'long', value })]
      return [name, value && typeof value === 'object' ? encode(value) : value]
    })
  return Object.fromEntries(encoded) as Record<string, unknown>
}

const isPersistent = ({ headers }: TestMessage) => headers?.JMSDeliveryMode && headers.JMSDeliveryMode === 'PERSISTENT'

const seconds = ({ headers }: TestMessage) => headers?.JMSTimestamp && Math.floor(headers.JMSTimestamp / 1000)

const present = <Fields extends object>(fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined && value !== null)) as Fields
