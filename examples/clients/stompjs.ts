import { randomUUID } from 'node:crypto'
import { Client, type IMessage } from '@stomp/stompjs'
import { withSelectors } from 'jms-selector/stompjs'
import { WebSocket } from 'ws'
import type { Connect, Destination } from './messaging.ts'

export const connect: Connect = async (broker) => {
  const client = withSelectors(
    new Client({
      webSocketFactory: () => new WebSocket(broker.stompUrl, ['v12.stomp']),
      connectHeaders: { login: broker.username, passcode: broker.password },
      reconnectDelay: 0,
    }),
  )
  const untilDone = (start: (done: () => void) => void) =>
    new Promise<void>((resolve, reject) => {
      client.onStompError = (frame) => reject(new Error(frame.headers.message))
      client.onWebSocketClose = () => reject(new Error('The connection closed'))
      start(resolve)
    })
  await untilDone((done) => {
    client.onConnect = () => done()
    client.activate()
  })

  // Artemis learns from a header whether a name is a queue or a topic. The others read a prefix.
  const spell = ({ kind, name }: Destination, header: string) =>
    broker.name === 'artemis'
      ? { destination: name, headers: { [header]: kind === 'queue' ? 'ANYCAST' : 'MULTICAST' } }
      : { destination: `/${kind}/${name}`, headers: {} }

  return {
    async subscribe(from, selector, onBody) {
      const { destination, headers } = spell(from, 'subscription-type')
      const onMessage = (message: IMessage) => {
        onBody(message.body)
        message.ack()
      }
      return client.subscribe(destination, onMessage, { ...headers, ack: 'client-individual', selector })
    },

    send(to, { body, priority = 4, correlationId, properties }) {
      const { destination, headers } = spell(to, 'destination-type')
      const receipt = randomUUID()
      const fields = { ...properties, priority, persistent: true, 'correlation-id': correlationId, receipt }
      // Every STOMP header is text. A selector still compares '100.5' as a number.
      for (const [name, value] of Object.entries(fields)) if (value !== undefined) headers[name] = String(value)
      return untilDone((done) => {
        client.watchForReceipt(receipt, () => done())
        client.publish({ destination, headers, body })
      })
    },

    close: () => client.deactivate(),
  }
}
