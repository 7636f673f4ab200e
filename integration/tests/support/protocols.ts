import type { BrokerName } from '../../launcher/index.ts'

/** Spoken by stompjs, rhea and amqplib, in that order. */
export type Protocol = 'stomp' | 'amqp10' | 'amqp091'

export const protocolsOf: Record<BrokerName, Protocol[]> = {
  artemis: ['stomp', 'amqp10'],
  classic: ['stomp', 'amqp10'],
  rabbitmq: ['stomp', 'amqp10', 'amqp091'],
}

export interface Pair {
  broker: BrokerName
  protocol: Protocol
}

export const pairs: Pair[] = Object.entries(protocolsOf).flatMap(([broker, protocols]) =>
  protocols.map((protocol) => ({ broker: broker as BrokerName, protocol })),
)
