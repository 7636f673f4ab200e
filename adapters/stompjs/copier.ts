import type { IMessage, StompHeaders } from '@stomp/stompjs'
import type { Broker } from '../../src/brokers/broker.ts'
import { artemis, rabbitmq } from '../../src/brokers/index.ts'
import type { Copier } from '../../src/consume/source.ts'
import type { StompConnection } from './connection.ts'

/** These describe the delivery, or would act on the SEND frame. */
const NOT_COPIED =
  /^(destination(-type)?|subscription|message-id|ack|redelivered|receipt|transaction|content-length|_AMQ_ROUTING_TYPE)$/

const UNSAFE_ON_RABBITMQ =
  "RabbitMQ's STOMP drops typed headers, and gives a receipt for a message that it could not route. Use amqplib or rhea, or set unmatched to 'reject' and give the queue a dead-letter route"

/** Sends on all that the frame shows of a message. */
export function stompCopier(connection: StompConnection, broker: Broker): Copier<IMessage> {
  return {
    async prepare() {
      if (broker === rabbitmq) throw new Error(UNSAFE_ON_RABBITMQ)
    },
    async send({ message }, destination) {
      if (broker === rabbitmq) return 'unfaithful'
      const copied: StompHeaders = Object.fromEntries(
        Object.entries(message.headers).filter(([name]) => !NOT_COPIED.test(name)),
      )
      // Stock Artemis would make a topic, which drops what nobody is subscribed to.
      if (broker === artemis) copied['destination-type'] = 'ANYCAST'
      // Without a length, a JMS broker keeps a text message as text.
      const body =
        'content-length' in message.headers
          ? { binaryBody: message.binaryBody }
          : { body: message.body, skipContentLengthHeader: true }
      await connection.confirm((headers) => connection.client.publish({ destination, headers, ...body }), copied)
      return 'confirmed'
    },
  }
}
