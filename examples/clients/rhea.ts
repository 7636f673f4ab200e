import { once } from 'node:events'
import { withSelectors } from 'jms-selector/rhea'
import rhea from 'rhea'
import { declareQueue } from './amqplib.ts'
import type { Connect, Destination } from './messaging.ts'

export const connect: Connect = async (broker) => {
  const { hostname: host, port } = new URL(broker.amqpUrl)
  const { username, password } = broker
  const container = rhea.create_container()
  const connection = withSelectors(
    container.connect({ host, port: Number(port), username, password, reconnect: false }),
  )

  async function spell({ kind, name }: Destination) {
    if (broker.name === 'artemis') return { address: name, capabilities: [kind] }
    if (broker.name === 'classic') return { address: `${kind}://${name}` }
    if (kind === 'topic') return { address: `/topic/${name}` }
    // RabbitMQ does not create the queue that a link names.
    await declareQueue(broker, name)
    return { address: `/queues/${name}` }
  }

  return {
    async subscribe(from, selector, onBody) {
      const receiver = connection.open_receiver({ source: await spell(from), selector })
      return receiver.on('message', ({ message }) => onBody(message.body))
    },

    async send(to, { body, priority, correlationId, properties }) {
      const sender = connection.open_sender({ target: await spell(to) })
      await once(sender, 'sendable')
      sender.send({ body, priority, durable: true, correlation_id: correlationId, application_properties: properties })
      await once(sender, 'accepted')
      sender.close()
    },

    async close() {
      connection.close()
      await once(connection, 'connection_close')
    },
  }
}
