import type { GetMessage } from 'amqplib'
import { expect } from 'vitest'
import type { Destination, QueueOptions } from './destinations.ts'
import type { LiveBroker } from './live-broker.ts'

/** A RabbitMQ queue, and the queue that its dead letters go to. */
export async function withDeadLetters(
  live: LiveBroker,
  options: QueueOptions = {},
): Promise<[Destination, Destination]> {
  const dead = await live.queue()
  const route = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': dead.name }
  return [await live.queue({ ...options, arguments: { ...route, ...options.arguments } }), dead]
}

/** Waits until RabbitMQ reports these counts, of which it sends no event. */
export async function expectCounts(
  live: LiveBroker,
  { name }: Destination,
  counts: { messageCount?: number; consumerCount?: number },
): Promise<void> {
  const channel = await live.channel()
  await expect.poll(() => channel.checkQueue(name), { timeout: 30_000 }).toMatchObject(counts)
}

/** Takes one message from a RabbitMQ queue as a bare client sees it, once there is one. */
export async function getOne(live: LiveBroker, { name }: Destination): Promise<GetMessage> {
  const channel = await live.channel()
  let message: GetMessage | false = false
  const get = async () => {
    message = await channel.get(name, { noAck: true })
    return message
  }
  await expect.poll(get, { timeout: 30_000 }).toBeTruthy()
  return message as unknown as GetMessage
}

/** A logger that keeps what it is told. */
export function recordingLogger() {
  const lines: { level: string; fields: object; message: string }[] = []
  const at = (level: string) => (fields: object, message: string) => void lines.push({ level, fields, message })
  const warnings = () => lines.filter(({ level }) => level === 'warn').map(({ message }) => message)
  return { lines, warnings, debug: at('debug'), warn: at('warn'), error: at('error') }
}
