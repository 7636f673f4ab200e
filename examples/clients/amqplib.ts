import amqplib, { type ConsumeMessage } from 'amqplib'
import { withSelectors } from 'jms-selector/amqplib'
import type { BrokerDetails } from 'jms-selector/testing'
import type { Connect, Destination } from './messaging.ts'

export const connect: Connect = async (broker) => {
  const connection = await amqplib.connect(broker.amqpUrl, { noDelay: true })
  const channel = withSelectors(await connection.createConfirmChannel())
  await channel.prefetch(10)

  /** A topic's subscriber reads a queue of its own. */
  async function queueFor({ kind, name }: Destination): Promise<string> {
    if (kind === 'queue') return (await channel.assertQueue(name)).queue
    const { queue } = await channel.assertQueue('', { exclusive: true })
    await channel.bindQueue(queue, 'amq.topic', name)
    return queue
  }

  return {
    async subscribe(from, selector, onBody) {
      const onMessage = (message: ConsumeMessage | null) => {
        if (!message) return
        onBody(message.content.toString())
        channel.ack(message)
      }
      return channel.consume(await queueFor(from), onMessage, { selector })
    },

    async send({ kind, name }, { body, properties, ...options }) {
      if (kind === 'queue') await channel.assertQueue(name)
      const exchange = kind === 'queue' ? '' : 'amq.topic'
      channel.publish(exchange, name, Buffer.from(body), { ...options, persistent: true, headers: properties })
      await channel.waitForConfirms()
    },

    async close() {
      // The channel goes first, or the last acknowledgements may never be written.
      await channel.close()
      await connection.close()
    },
  }
}

export async function declareQueue(broker: BrokerDetails, name: string): Promise<void> {
  const connection = await amqplib.connect(broker.amqpUrl, { noDelay: true })
  await (await connection.createChannel()).assertQueue(name)
  await connection.close()
}
