import type { Protocol } from '../brokers/broker.ts'

export const PROTOCOL_NAMES: Record<Protocol, string> = {
  stomp: 'STOMP',
  'amqp-1.0': 'AMQP 1.0',
  'amqp-0-9-1': 'AMQP 0-9-1',
}

/** As in the adapters, text is converted over STOMP unless the user says otherwise. */
export const convertsOver = (protocol: Protocol, asked: boolean | undefined): boolean => asked ?? protocol === 'stomp'
