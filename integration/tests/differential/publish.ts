import fc from 'fast-check'
import {
  bodyOf,
  type Delivered,
  type Destination,
  type LiveBroker,
  type Protocol,
  protocolsOf,
} from '../support/live.ts'
import { type Producer, type Published, published, sendable } from './oracle.ts'
import * as random from './random.ts'

const MESSAGES_PER_PRODUCER = 12

/** The body that a message was sent with. RabbitMQ hands a Java message's body to amqplib still encoded. */
export const nameOf = (message: Delivered): string => bodyOf(message).replace(/^\0.{4}/s, '')

/** Random messages from every kind of producer whose messages can reach this consumer. */
export async function publishRandom(live: LiveBroker, destination: Destination, consumer: Protocol, seed: number) {
  // RabbitMQ would put a Java message's encoded body in a text frame, which closes the WebSocket.
  const withJava = live.name !== 'rabbitmq' || consumer !== 'stomp'
  const producers: Producer[] = [...protocolsOf[live.name], ...(withJava ? (['jms'] as const) : [])]
  const samples = fc.sample(random.message, { seed, numRuns: MESSAGES_PER_PRODUCER * producers.length })
  const all: Published[] = []
  for (const by of producers) {
    const messages = samples
      .splice(0, MESSAGES_PER_PRODUCER)
      .map((message, at) => sendable(live.name, by, { ...message, body: `${by}-${at}` }))
    const assigned = await live.publish(by, destination, messages)
    all.push(
      ...messages.map((message, at) =>
        published(live.name, by, message, by === 'jms' ? (assigned as object[])[at] : undefined),
      ),
    )
  }
  return all
}
