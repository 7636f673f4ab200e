import type { Selector } from 'jms-selector'
import type { SelectorSubscription } from 'jms-selector/stompjs'
import type { BrokerDetails } from 'jms-selector/testing'

export interface Destination {
  kind: 'queue' | 'topic'
  name: string
}

export interface Message {
  body: string
  priority?: number
  correlationId?: string
  properties?: Record<string, string | number | boolean>
}

/** The little that the examples need of a connection. Each of the three clients provides it. */
export interface Messaging {
  /** Resolves once the broker has the message. */
  send(to: Destination, message: Message): Promise<void>
  /** Acknowledges each message after `onBody` has had it. */
  subscribe(
    from: Destination,
    selector: string | Selector | undefined,
    onBody: (body: string) => void,
  ): Promise<SelectorSubscription>
  close(): Promise<void>
}

export type Connect = (broker: BrokerDetails) => Promise<Messaging>
