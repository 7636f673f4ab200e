import type { Pair } from '../../support/live.ts'

/** One way from a broker to a handler. */
export interface Path extends Pair {
  /** `classic` and `quorum` are RabbitMQ's queues. */
  source: 'queue' | 'durable' | 'classic' | 'quorum'
  where: 'broker' | 'client'
}

export const rabbitPaths: Path[] = [
  { broker: 'rabbitmq', protocol: 'amqp091', source: 'classic', where: 'client' },
  { broker: 'rabbitmq', protocol: 'amqp091', source: 'quorum', where: 'client' },
  { broker: 'rabbitmq', protocol: 'amqp10', source: 'classic', where: 'client' },
  { broker: 'rabbitmq', protocol: 'stomp', source: 'classic', where: 'client' },
]

export const paths: Path[] = [
  ...rabbitPaths,
  ...(['artemis', 'classic'] as const).flatMap((broker) =>
    (['stomp', 'amqp10'] as const).flatMap((protocol): Path[] => [
      { broker, protocol, source: 'queue', where: 'broker' },
      { broker, protocol, source: 'durable', where: 'broker' },
      { broker, protocol, source: 'durable', where: 'client' },
    ]),
  ),
]

const SOURCES = { queue: 'queue', durable: 'durable subscription', classic: 'classic queue', quorum: 'quorum queue' }

export const titleOf = ({ broker, protocol, source, where }: Path): string =>
  `${broker} ${SOURCES[source]} over ${protocol}, filtered in the ${where}`
