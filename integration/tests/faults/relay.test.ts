// A handler sends a message on and then acknowledges it. Our acknowledgement travels apart, and must not get there alone.
import * as amqplib from 'jms-selector/amqplib'
import * as rhea from 'jms-selector/rhea'
import { expect, test } from 'vitest'
import {
  bodiesOf,
  bodyOf,
  connectAmqplib,
  connectRhea,
  describeBroker,
  inOrder,
  numbered,
  rheaEvent,
  useBroker,
} from '../support/index.ts'

const selector = "k = '0'"

/** Each relays the first matches, and cuts its socket before the client library has written what it was sent. */
const relays = {
  async amqplib(live, from, to) {
    const model = await connectAmqplib(live.details)
    model.on('error', () => {})
    const channel = amqplib.withSelectors(await model.createChannel())
    const closed = new Promise((resolve) => model.once('close', resolve))
    const relay = (message) => {
      channel.sendToQueue(to.name, message.content)
      channel.ack(message)
      queueMicrotask(() => model.connection.stream.destroy(new Error('cut')))
    }
    await channel.consume(from.name, relay, { selector }).catch(() => {})
    await closed
  },

  async rhea(live, from, to) {
    const connection = rhea.withSelectors(await connectRhea(live.details, { reconnect: false }))
    const sender = connection.open_sender({ target: to.amqp10.target })
    await rheaEvent(sender, 'sendable')
    let relayedThisTick = 0
    connection.open_receiver({ source: from.amqp10.source, selector }).on('message', ({ message }) => {
      sender.send({ body: bodyOf(message) })
      process.nextTick(() => {
        relayedThisTick = 0
      })
      if (++relayedThisTick === 2) connection.socket.destroy(new Error('cut'))
    })
    await new Promise((resolve) => connection.once('disconnected', resolve))
  },
}

describeBroker('rabbitmq', () => {
  test.each(Object.keys(relays))('%s: a cut after sending on and acknowledging loses nothing', async (client) => {
    const live = useBroker('rabbitmq')
    const [from, to] = [await live.queue(), await live.queue()]
    const messages = numbered(200, (n) => n % 2)
    await live.publish('amqp091', from, messages)
    await relays[client](live, from, to)
    const channel = await live.channel()
    await expect.poll(async () => (await channel.checkQueue(from.name)).consumerCount).toBe(0)
    const left = new Set([...(await live.drain(from)), ...(await live.drain(to))])
    expect(inOrder([...left])).toEqual(bodiesOf(messages))
  })
})
