import { randomUUID } from 'node:crypto'
import type { StompHeaders } from '@stomp/stompjs'
import type { Channel } from 'amqplib'
import rhea, { type Source, type TerminusOptions } from 'rhea'
import type { BrokerName } from '../../launcher/index.ts'

export type Kind = 'queue' | 'topic'

export interface QueueOptions {
  /** RabbitMQ only. Default: `'classic'`. */
  type?: 'classic' | 'quorum' | 'stream'
  /** RabbitMQ only, such as `{ 'x-max-priority': 9 }`. */
  arguments?: Record<string, unknown>
}

/** A queue or topic, as each protocol spells it. A stream is read from its first message. */
export interface Destination {
  name: string
  kind: Kind
  stomp: { destination: string; sendHeaders: StompHeaders; subscribeHeaders: StompHeaders }
  amqp10: { target: TerminusOptions; source: Source }
  /** RabbitMQ only. To consume, take the queue's name from `queueToConsume`. */
  amqp091: { exchange: string; routingKey: string; consumeArguments: Record<string, unknown> }
  /** The name to give a JMS session's `createQueue` or `createTopic`. */
  jms: string
}

export const uniqueName = (prefix: string) => `${prefix}-${randomUUID().slice(0, 13)}`

/** How a destination is spelled, whether or not it exists. */
export function spell(broker: BrokerName, kind: Kind, name: string, { type }: QueueOptions = {}): Destination {
  const destination = (stomp: string, target: string, source = target): Destination => ({
    name,
    kind,
    stomp: { destination: stomp, sendHeaders: {}, subscribeHeaders: {} },
    amqp10: { target: { address: target }, source: { address: source } },
    amqp091: { exchange: kind === 'topic' ? 'amq.topic' : '', routingKey: name, consumeArguments: {} },
    jms: broker === 'rabbitmq' ? target : name,
  })

  if (broker === 'classic') return destination(`/${kind}/${name}`, `${kind}://${name}`)
  if (broker === 'artemis') {
    const { stomp, amqp10, ...rest } = destination(name, name)
    const routingType = kind === 'queue' ? 'ANYCAST' : 'MULTICAST'
    stomp.sendHeaders['destination-type'] = stomp.subscribeHeaders['subscription-type'] = routingType
    amqp10.target.capabilities = amqp10.source.capabilities = [kind]
    return { stomp, amqp10, ...rest }
  }
  if (kind === 'topic') return destination(`/topic/${name}`, `/exchanges/amq.topic/${name}`, `/topic/${name}`)

  const queue = destination(`/amq/queue/${name}`, `/queues/${name}`)
  if (type === 'stream') {
    // RabbitMQ refuses a stream consumer that has no prefetch or does not acknowledge.
    queue.stomp.subscribeHeaders = { 'x-stream-offset': 'first', 'prefetch-count': '100', ack: 'client-individual' }
    queue.amqp091.consumeArguments = { 'x-stream-offset': 'first' }
    const offset = 'rabbitmq:stream-offset-spec'
    queue.amqp10.source.filter = { [offset]: rhea.types.wrap_described('first', offset) }
  }
  return queue
}

/** The queue for amqplib's `consume`: a queue itself, or for a topic a new exclusive one bound to it. */
export async function queueToConsume(channel: Channel, destination: Destination): Promise<string> {
  if (destination.kind === 'queue') return destination.name
  const { queue } = await channel.assertQueue('', { exclusive: true })
  await channel.bindQueue(queue, destination.amqp091.exchange, destination.amqp091.routingKey)
  return queue
}
