import type { Protocol } from '../../../integration/tests/support/protocols.ts'
import type { Name } from './brokers.ts'

/** A client library, and the kind of queue that it reads. */
export interface Path {
  label: string
  broker: Name
  protocol: Protocol
  type?: 'classic' | 'quorum' | 'stream'
}

export const CLIENTS = { stomp: 'stompjs', amqp10: 'rhea', amqp091: 'amqplib' }

export const onRabbit = (protocol: Protocol, type: NonNullable<Path['type']>): Path => ({
  label: `${CLIENTS[protocol]}, ${type}`,
  broker: 'rabbitmq',
  protocol,
  type,
})

export const ON_ARTEMIS = (['stomp', 'amqp10'] as const).map(
  (protocol): Path => ({ label: `${CLIENTS[protocol]}, Artemis`, broker: 'artemis', protocol }),
)

/** Where the client filters a queue that others may read too. */
export const SHARED = [
  onRabbit('amqp091', 'classic'),
  onRabbit('amqp091', 'quorum'),
  onRabbit('amqp10', 'classic'),
  onRabbit('stomp', 'classic'),
]
