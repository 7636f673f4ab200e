import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { execa } from 'execa'
import type { BrokerDetails, BrokerName } from '../../launcher/index.ts'
import { javaWith } from '../../launcher/install/java.ts'
import type { Destination } from './destinations.ts'
import type { PropertyValue, TestMessage } from './messages.ts'
import type { Producer } from './producers.ts'

/** The headers that a JMS provider assigns as it sends. */
export interface Sent {
  JMSMessageID: string
  JMSTimestamp: number
}

const providers: Record<BrokerName, { artifact: string; factory: string; query: string }> = {
  artemis: {
    artifact: 'org.apache.artemis:artemis-jakarta-client:2.57.0',
    factory: 'org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory',
    query: 'blockOnNonDurableSend=true',
  },
  classic: {
    artifact: 'org.apache.activemq:activemq-client:6.3.3',
    factory: 'org.apache.activemq.ActiveMQConnectionFactory',
    query: 'jms.alwaysSyncSend=true',
  },
  rabbitmq: {
    artifact: 'org.apache.qpid:qpid-jms-client:2.7.0',
    factory: 'org.apache.qpid.jms.JmsConnectionFactory',
    query: 'jms.forceSyncSend=true',
  },
}

/** A Java process that sends by Artemis's core protocol, Classic's OpenWire, or Qpid JMS to RabbitMQ. */
export async function jmsProducer(broker: BrokerDetails): Promise<Producer> {
  const { artifact, factory, query } = providers[broker.name]
  const [java = '', ...options] = await javaWith(`${broker.name}-jms-client`, [artifact], (line) =>
    console.error(`${artifact}: ${line}`),
  )
  const url = `${broker.jmsUrl ?? `amqp://${new URL(broker.amqpUrl).host}`}?${query}`
  const source = join(import.meta.dirname, '../../java/JmsProducer.java')
  const run = execa(java, [...options, source, factory, url, broker.username, broker.password], { reject: false })
  const replies = createInterface(run.stdout)[Symbol.asyncIterator]()
  return {
    async send(destination, messages) {
      for (const message of messages) run.stdin.write(`${toLine(destination, message)}\n`)
      const sent: Sent[] = []
      while (sent.length < messages.length) {
        const { done, value } = await replies.next()
        if (done) throw new Error(`The Java producer failed:\n${(await run).stderr}`)
        const [timestamp, JMSMessageID = ''] = value.split(' ')
        sent.push({ JMSMessageID, JMSTimestamp: Number(timestamp) })
      }
      return sent
    },
    isOpen: () => run.exitCode === null && run.signalCode === null,
    async close() {
      run.stdin.end()
      await run
    },
  }
}

function toLine({ kind, jms }: Destination, { body, headers = {}, properties = {} }: TestMessage): string {
  const fields = new URLSearchParams({ [kind]: jms, body })
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) fields.append(name, String(value))
  for (const [name, property] of Object.entries(properties)) {
    if (property === undefined) continue
    const { type, value } = typed(property)
    fields.append(`${type}:${name}`, Object.is(value, -0) ? '-0' : String(value))
  }
  return String(fields)
}

/** A plain number takes the type that its literal would need in Java. */
function typed(value: PropertyValue): { type: string; value: unknown } {
  if (value === null) return { type: 'null', value }
  if (typeof value === 'object') return value
  if (typeof value === 'bigint') return { type: 'long', value }
  if (typeof value !== 'number') return { type: typeof value, value }
  if (Object.is(value, value | 0)) return { type: 'int', value }
  return { type: value !== 0 && Number.isSafeInteger(value) ? 'long' : 'double', value }
}
