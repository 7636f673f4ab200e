import type { Peer } from '../brokers/broker.ts'
import type { QueueFacts } from './queue-facts.ts'

/** How unmatched messages can stay in a RabbitMQ queue. */
export interface Keeping {
  /** Which go back as copies, because returning them would count towards the delivery limit. */
  copies: 'none' | 'counted' | 'all'
  /** The queue may be deleted with its last consumer. */
  anchored: boolean
  /** The delivery limit, assumed to be the broker's default unless it was declared. */
  limit: number
  /** Whether the declared arguments vouch for dead-lettering at that limit. A policy might have lifted it otherwise. */
  enforcesLimit: boolean
  /** Milliseconds without a consumer after which the queue is deleted. */
  expires: number
}

export interface Obstacle {
  cause: string
  wayOut: string
}

const DEFAULT_DELIVERY_LIMIT = 20

export function isAtLeast({ version = '' }: Peer, major: number, minor: number): boolean {
  const [theirMajor = 0, theirMinor = 0] = version.split('.').map(Number)
  return theirMajor > major || (theirMajor === major && theirMinor >= minor)
}

export const mayAutoDelete = (facts: QueueFacts | undefined): boolean =>
  facts?.type !== 'quorum' && facts?.autoDelete !== false

export function keepingFor(peer: Peer, facts: QueueFacts | undefined): Keeping | Obstacle {
  const useAmqplib = 'Consume it with amqplib'
  if (facts?.type !== 'classic' && facts?.type !== 'quorum') {
    return { cause: 'its type could not be recognised', wayOut: 'Use a classic or a quorum queue' }
  }
  const { arguments: declared } = facts
  const limit = Number(declared['x-delivery-limit'] ?? DEFAULT_DELIVERY_LIMIT)
  const isQuorum = facts.type === 'quorum'
  const returnsAreFree = isAtLeast(peer, 4, 3)
  const keeping: Keeping = {
    copies: isQuorum ? (returnsAreFree ? 'counted' : 'all') : 'none',
    anchored: mayAutoDelete(facts),
    limit: limit < 0 ? Infinity : limit,
    enforcesLimit: 'x-delivery-limit' in declared || ('x-dead-letter-exchange' in declared && isAtLeast(peer, 4, 0)),
    expires: Number(declared['x-expires'] ?? Infinity),
  }

  if (declared['x-single-active-consumer'] || facts.isSoleConsumer) {
    return {
      cause: 'it has a single active or exclusive consumer, so no other could take them',
      wayOut: 'Route by exchange',
    }
  }
  if (isQuorum && limit === 0) {
    return { cause: 'with a delivery limit of 0, one lost connection drops them all', wayOut: 'Raise the limit' }
  }
  if (isQuorum && (peer.protocol === 'stomp' || (peer.protocol === 'amqp-1.0' && !returnsAreFree))) {
    const cause =
      'a quorum queue counts each return towards its delivery limit, and this protocol cannot copy them intact'
    return { cause, wayOut: `${useAmqplib}, use a classic queue` }
  }
  if (peer.protocol === 'stomp' && (keeping.anchored || keeping.expires < Infinity)) {
    const kind =
      facts.autoDelete === undefined
        ? 'may be auto-delete (finding out takes the configure permission)'
        : 'is auto-delete or expires'
    return { cause: `it ${kind}, and STOMP gives messages back by disconnecting`, wayOut: `${useAmqplib} or rhea` }
  }
  return keeping
}
