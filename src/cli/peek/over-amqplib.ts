import type { Channel, Message } from 'amqplib'
import { toJms, withSelectors } from '../../../adapters/amqplib/index.ts'
import { rabbitmq } from '../../brokers/index.ts'
import { ignore } from '../../consume/alarm.ts'
import { isAtLeast } from '../../consume/keeping.ts'
import { typeIn } from '../../consume/queue-facts.ts'
import type { AmqplibSession } from '../connect/amqplib.ts'
import { Refusal } from '../connect/session.ts'
import { beginHolding, endHolding, type Look, missing, rabbitName, unknownBroker, unsafe } from './look.ts'

const PREFETCH = 500
/** This protocol does not tell where a stream ends. */
const STREAM_QUIET = 1000

export async function peekOverAmqplib(session: AmqplibSession, look: Look): Promise<void> {
  if (session.broker !== rabbitmq) throw unknownBroker(session.peer.product)
  const name = rabbitName(look.target)
  const channel = withSelectors(await session.channel(), session.libraryOptions)
  const see = (message: Message) => look.see({ ...toJms(message), body: message.content })

  if (look.target.kind === 'topic') {
    const { queue } = await session.answer(channel.assertQueue('', { exclusive: true, durable: false }))
    await session.answer(channel.bindQueue(queue, 'amq.topic', name))
    await consume(session, channel, queue, {}, look, see)
    look.begin('topic')
    return session.forever()
  }

  const { messageCount: ready, consumerCount } = await session.answer(channel.checkQueue(name)).catch((error) => {
    throw error instanceof Refusal && error.said.startsWith('NOT_FOUND') ? missing(look.target) : error
  })
  const type = await typeOf(session, name)
  if (type === 'stream') return readStream(session, channel, name, look, see)

  // A `get` is no consumer, so an auto-delete queue outlives it, and a single active consumer stays the active one.
  const most = beginHolding(look, { type, ready, consumers: consumerCount })
  for (let held = 0; held < most; held++) {
    const message = await session.answer(channel.get(name))
    if (!message) return
    see(message)
    await session.wait(look.room())
  }
  endHolding(ready)
}

async function typeOf(session: AmqplibSession, queue: string): Promise<string | undefined> {
  // An older one would take the probe for a real consumer.
  if (!isAtLeast(session.peer, 3, 10)) throw unsafe("RabbitMQ before 3.10 does not tell a queue's type")
  const spare = await session.channel()
  const probe = spare.consume(queue, ignore, { arguments: { 'x-stream-offset': 'next' } })
  const refusal = await session.answer(probe.then(ignore, (error: Error) => error))
  const type = typeIn(refusal?.message)
  if (!type) await session.answer(probe)
  return type
}

async function readStream(
  session: AmqplibSession,
  channel: Channel,
  stream: string,
  look: Look,
  see: (message: Message) => void,
): Promise<void> {
  let hasMoved = true
  look.begin('stream')
  await consume(session, channel, stream, { 'x-stream-offset': 'first' }, look, (message) => {
    hasMoved = true
    see(message)
  })
  while (hasMoved) {
    hasMoved = false
    await session.wait(look.room())
    await session.pause(STREAM_QUIET)
  }
}

/** For a stream or a queue of our own, where acknowledging takes nothing from anyone. */
async function consume(
  session: AmqplibSession,
  channel: Channel,
  queue: string,
  args: object,
  look: Look,
  see: (message: Message) => void,
): Promise<void> {
  const onMessage = (message: Message | null) => {
    if (!message) return session.fail(new Refusal('it cancelled the consumer'))
    see(message)
    // The channel may have closed by then.
    look
      .room()
      .then(() => channel.ack(message))
      .catch(ignore)
  }
  await session.answer(channel.prefetch(PREFETCH))
  await session.answer(channel.consume(queue, onMessage, { arguments: args }))
}
