import { artemis } from './artemis.ts'
import type { Broker, Peer } from './broker.ts'
import { classic } from './classic.ts'
import { rabbitmq } from './rabbitmq.ts'
import { unknown } from './unknown.ts'

export { artemis, classic, rabbitmq, unknown }

/** The brokers whose behaviour is tested. */
export const brokers: readonly Broker[] = [artemis, classic, rabbitmq]

export function recognise(peer: Peer): Broker {
  return brokers.find((broker) => broker.protocols.includes(peer.protocol) && broker.recognises(peer)) ?? unknown
}
