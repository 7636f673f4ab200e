import { type HeaderName, isHeaderName } from '../syntax/tree.ts'
import type { MessageView, Reader } from './message-view.ts'

/** The six headers that a selector can read. An unset one is NULL. */
export interface JmsHeaders {
  JMSDeliveryMode?: 'PERSISTENT' | 'NON_PERSISTENT'
  /** 0 to 9. */
  JMSPriority?: number
  JMSMessageID?: string
  /** Milliseconds since 1970. */
  JMSTimestamp?: number
  JMSCorrelationID?: string
  JMSType?: string
}

export type JmsValue = string | number | bigint | boolean | null | undefined

/** A message as a selector sees it. */
export interface JmsMessage {
  headers: JmsHeaders
  properties: Record<string, JmsValue>
}

// One function each, so that every read keeps an inline cache of its own.
const HEADER_READERS: Record<HeaderName, Reader<JmsMessage>> = {
  JMSDeliveryMode: (message) => message.headers?.JMSDeliveryMode,
  JMSPriority: (message) => message.headers?.JMSPriority,
  JMSMessageID: (message) => message.headers?.JMSMessageID,
  JMSTimestamp: (message) => message.headers?.JMSTimestamp,
  JMSCorrelationID: (message) => message.headers?.JMSCorrelationID,
  JMSType: (message) => message.headers?.JMSType,
}

export const jmsView: MessageView<JmsMessage> = {
  reader: (name) => (isHeaderName(name) ? HEADER_READERS[name] : undefined),
  properties: (message) => message.properties,
}
