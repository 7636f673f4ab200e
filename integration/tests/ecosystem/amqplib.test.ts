import { createRequire } from 'node:module'
import { promisify } from 'node:util'
import amqp from 'amqp-connection-manager'
import amqplib from 'amqplib'
import callbacks from 'amqplib/callback_api'
import { withSelectors } from 'jms-selector/amqplib'
import { describe, expect, onTestFinished, test } from 'vitest'
import { bodiesOf, bodyOf, collector, describeBroker, numbered, useBroker } from '../support/index.ts'
import { expectFilteringAcrossACut } from './across-a-cut.ts'

const pair = { broker: 'rabbitmq', protocol: 'amqp091' } as const

const acknowledging = (channel, onBody) => (message) => {
  channel.ack(message)
  onBody(bodyOf(message))
}

const version = process.env.JMS_SELECTOR_AMQPLIB ?? 'amqplib'

test(`the tests run on ${version}`, () => {
  const require = createRequire(import.meta.url)
  expect(amqplib.connect).toBe(require(version).connect)
  expect(callbacks.connect).toBe(require(`${version}/callback_api`).connect)
})

describeBroker('rabbitmq', () => {
  test("amqp-connection-manager's consume filters across a reconnect", () =>
    expectFilteringAcrossACut(pair, async ({ broker, queue, selector, onBody }) => {
      const connection = amqp.connect(broker.amqpUrl, { reconnectTimeInSeconds: 0.05 })
      const channel = connection.createChannel({ setup: async (channel) => withSelectors(channel) })
      await channel.waitForConnect()
      await channel.consume(queue.name, acknowledging(channel, onBody), { selector, prefetch: 5 })
      return async () => {
        await channel.close()
        await connection.close()
      }
    }))

  test.skipIf(version === 'amqplib-0.10')('the recovery option, which 0.10 lacks, filters across a reconnect', () =>
    expectFilteringAcrossACut(pair, async ({ broker, queue, selector, onBody }) => {
      let channel: amqplib.Channel
      async function setup(model) {
        channel = await withSelectors(model).createChannel()
        await channel.consume(queue.name, acknowledging(channel, onBody), { selector })
      }
      const connection = await amqplib.connect(broker.amqpUrl, { recovery: { setup } })
      connection.on('error', () => {})
      return async () => {
        await channel.close()
        await connection.close()
      }
    }),
  )

  describe.each(['channel', 'connection'])('the callback API, with the %s wrapped', (wrapped) => {
    async function open() {
      const live = useBroker('rabbitmq')
      const queue = await live.queue()
      const connection = await promisify(callbacks.connect)(live.details.amqpUrl, {})
      onTestFinished(() => new Promise((resolve) => connection.close(resolve)))
      if (wrapped === 'connection') withSelectors(connection)
      const channel = await promisify(connection.createChannel).call(connection)
      if (wrapped === 'channel') withSelectors(channel)
      return { live, queue, channel }
    }

    test('takes the matches, and leaves the rest', async () => {
      const { live, queue, channel } = await open()
      const messages = numbered(30, (n) => n % 3)
      await live.publish('amqp091', queue, messages)
      const bodies = collector<string>()
      channel.prefetch(2)
      const consume = promisify(channel.consume).bind(channel)
      const consuming = await consume(queue.name, acknowledging(channel, bodies.add), { selector: "k = '0'" })
      expect(await consuming.ready).toMatchObject({ where: 'client' })
      expect(await bodies.count(10)).toEqual(bodiesOf(messages, (kind) => kind === '0'))
      await promisify(channel.cancel).call(channel, consuming.consumerTag)
      await promisify(channel.close).call(channel)
      expect(await live.drain(queue)).toEqual(bodiesOf(messages, (kind) => kind !== '0'))
    })

    test('hands a bad selector to the callback', async () => {
      const { queue, channel } = await open()
      const error = await new Promise((resolve) => channel.consume(queue.name, () => {}, { selector: 'k =' }, resolve))
      expect(error).toMatchObject({ name: 'InvalidSelectorError' })
    })
  })
})
