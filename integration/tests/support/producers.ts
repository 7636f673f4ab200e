import type { Connection, Message as RheaMessage, TerminusOptions } from 'rhea'
import type { BrokerDetails } from '../../launcher/index.ts'
import {
  activate,
  closeAmqplib,
  closeRhea,
  connectAmqplib,
  connectRhea,
  rheaEvent,
  stompClient,
  withReceipt,
} from './clients.ts'
import type { Destination } from './destinations.ts'
import { type TestMessage, toAmqplib, toRhea, toStomp } from './messages.ts'

/** A connection that sends messages in order, and resolves once the broker has confirmed them all. */
export interface Producer {
  send(destination: Destination, messages: TestMessage[]): Promise<unknown>
  isOpen(): boolean
  close(): Promise<void>
}

export async function stompProducer(broker: BrokerDetails): Promise<Producer> {
  const client = await activate(stompClient(broker))
  return {
    async send(destination, messages) {
      const frames = messages.map((message) => toStomp(broker.name, destination, message))
      const last = frames.pop()
      if (!last) return
      // A RECEIPT vouches for the frames before it too.
      await withReceipt(client, (receipt) => {
        for (const frame of frames) client.publish(frame)
        client.publish({ ...last, headers: { ...last.headers, ...receipt } })
      })
    },
    isOpen: () => client.connected,
    close: () => client.deactivate(),
  }
}

export async function rheaProducer(broker: BrokerDetails): Promise<Producer> {
  const connection = await connectRhea(broker)
  return {
    send: (destination, messages) =>
      sendByRhea(
        connection,
        destination.amqp10.target,
        messages.map((message) => toRhea(broker.name, message)),
        destination.kind === 'topic',
      ),
    isOpen: () => connection.is_open(),
    close: () => closeRhea(connection),
  }
}

/** Sends over a link of its own. RabbitMQ releases a message that no queue took, which `mayGoNowhere` allows. */
export async function sendByRhea(
  connection: Connection,
  target: TerminusOptions,
  messages: RheaMessage[],
  mayGoNowhere = false,
): Promise<void> {
  const sender = connection.open_sender({ target })
  const failures = ['sender_error', 'rejected', ...(mayGoNowhere ? [] : ['released'])]
  let sent = 0
  let settled = 0
  const finishIfDone = () => settled === messages.length && sender.close()
  const sendMore = () => {
    while (sent < messages.length && sender.sendable()) sender.send(messages[sent++] as RheaMessage)
  }
  sender.on('sender_open', finishIfDone).on('sendable', sendMore)
  sender.on('settled', () => {
    settled++
    sendMore()
    finishIfDone()
  })
  await rheaEvent(sender, 'sender_close', failures)
}

export async function amqplibProducer(broker: BrokerDetails): Promise<Producer> {
  const connection = await connectAmqplib(broker)
  const channel = await connection.createConfirmChannel()
  let open = true
  channel.on('close', () => {
    open = false
  })
  return {
    send({ amqp091: { exchange, routingKey } }, messages) {
      for (const message of messages)
        channel.publish(exchange, routingKey, Buffer.from(message.body), toAmqplib(message))
      return channel.waitForConfirms()
    },
    isOpen: () => open,
    close: () => closeAmqplib(connection),
  }
}
