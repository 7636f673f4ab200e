import type { IMessage, StompHeaders } from '@stomp/stompjs'
import type { ConsumeMessage } from 'amqplib'
import type { EventContext } from 'rhea'
import * as amqplibAdapter from '../../../adapters/amqplib/index.ts'
import * as stompAdapter from '../../../adapters/stompjs/index.ts'
import { artemis, classic, rabbitmq } from '../../brokers/index.ts'
import type { Plan } from '../../consume/index.ts'
import type { JmsMessage, Selector } from '../../index.ts'
import type { AmqplibSession } from '../connect/amqplib.ts'
import type { RheaSession } from '../connect/rhea.ts'
import type { StompSession } from '../connect/stomp.ts'

type OnBody = (body: string) => void

/** A temporary queue, with the ways to use it. */
export interface Bench {
  /** As the bare client would ask. */
  subscribeAsTyped(text: string, onBody: OnBody): Promise<unknown>
  subscribeThroughLibrary(selector: Selector, onBody: OnBody): Promise<Plan>
  send(message: JmsMessage, body: string): Promise<unknown>
}

const JMS_FILTER = 0x468c00000004

const isPersistent = ({ headers }: JmsMessage) => headers.JMSDeliveryMode === 'PERSISTENT'

/** The queue ends with the connection, except on Artemis, where the caller deletes the address of this name. */
export function stompBench(session: StompSession, name: string): Bench {
  const { broker } = session
  const from = broker === artemis ? name : broker === classic ? `/temp-queue/${name}` : `/queue/${name}`
  const to = broker === rabbitmq ? `/amq${from}` : from
  const subscribing: StompHeaders = {
    ...(broker === artemis && { 'subscription-type': 'ANYCAST' }),
    ...(broker === rabbitmq && { exclusive: 'true', durable: 'false', 'auto-delete': 'true' }),
  }
  const handler = (onBody: OnBody) => (frame: IMessage) => onBody(frame.body)
  return {
    subscribeAsTyped: (selector, onBody) => session.subscribe(from, { ...subscribing, selector }, handler(onBody)),
    subscribeThroughLibrary(selector, onBody) {
      const client = stompAdapter.withSelectors(session.client, session.libraryOptions)
      return session.answer(client.subscribe(from, handler(onBody), subscribing, { selector }).ready)
    },
    send(message, body) {
      const { JMSPriority: priority, JMSType: type, JMSCorrelationID } = message.headers
      const fields = {
        ...message.properties,
        priority,
        type,
        'correlation-id': JMSCorrelationID,
        persistent: isPersistent(message),
        'destination-type': subscribing['subscription-type'],
      }
      const headers = Object.entries(fields).flatMap(([name, value]) => (value == null ? [] : [[name, `${value}`]]))
      return session.send(to, Object.fromEntries(headers), body)
    },
  }
}

/** A dynamic node lasts as long as the link that asked for it. */
export async function rheaBench(session: RheaSession): Promise<Bench> {
  const { connection } = session
  const sender = await session.openSender({
    target: { address: undefined, dynamic: true, capabilities: ['temporary-queue'] },
  })
  const address = sender.target.address as string
  const handler = (onBody: OnBody) => (context: EventContext) => onBody(context.message?.body)
  return {
    subscribeAsTyped(text, onBody) {
      const filter = { 'jms-selector': connection.container.types.wrap_described(text, JMS_FILTER) }
      return session.attached(connection.open_receiver({ source: { address, filter } }).on('message', handler(onBody)))
    },
    subscribeThroughLibrary: (selector, onBody) =>
      session.answer(connection.open_receiver({ source: address, selector }).on('message', handler(onBody)).ready),
    send: (message, body) =>
      session.send(sender, {
        body,
        application_properties: message.properties,
        priority: message.headers.JMSPriority,
        subject: message.headers.JMSType,
        correlation_id: message.headers.JMSCorrelationID,
        durable: isPersistent(message),
      }),
  }
}

/** An exclusive queue ends with the connection. */
export async function amqplibBench(session: AmqplibSession): Promise<Bench> {
  const channel = amqplibAdapter.withSelectors(await session.channel(), session.libraryOptions)
  const { queue } = await session.answer(channel.assertQueue('', { exclusive: true, durable: false }))
  const consume = (onBody: OnBody, options: amqplibAdapter.ConsumeOptions) => {
    const handler = (message: ConsumeMessage | null) => message && onBody(message.content.toString())
    return session.answer(channel.consume(queue, handler, { ...options, noAck: true }))
  }
  return {
    subscribeAsTyped: (text, onBody) => consume(onBody, { arguments: { 'x-filter-jms-selector': text } }),
    subscribeThroughLibrary: async (selector, onBody) => (await consume(onBody, { selector })).ready,
    send(message, body) {
      const { JMSPriority: priority, JMSType: type, JMSCorrelationID: correlationId } = message.headers
      const options = { headers: message.properties, priority, type, correlationId, persistent: isPersistent(message) }
      channel.sendToQueue(queue, Buffer.from(body), options)
      return session.answer(channel.waitForConfirms())
    },
  }
}
