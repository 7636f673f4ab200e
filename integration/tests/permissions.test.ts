// RabbitMQ with restricted users and with policies, neither of which a client can see.
import { withSelectors } from 'jms-selector/amqplib'
import { startBroker } from 'jms-selector/testing'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import {
  bodiesOf,
  bodyOf,
  collector,
  describeBroker,
  getOne,
  inOrder,
  LiveBroker,
  numbered,
  spell,
  take,
  uniqueName,
} from './support/index.ts'

const rights = { reader: { configure: '^$', write: '^$' }, other: { configure: '.*', write: '.*' } }
const definitions = {
  users: Object.keys(rights).map((name) => ({ name, password: name, tags: [] })),
  permissions: Object.entries(rights).map(([user, granted]) => ({ user, vhost: '/', read: '.*', ...granted })),
  policies: [
    {
      vhost: '/',
      name: 'limit',
      pattern: '^limited',
      'apply-to': 'queues',
      priority: 0,
      definition: { 'delivery-limit': 2 },
    },
  ],
}
const messages = numbered(60, (n) => n % 3)
const selective = { selector: "k = '0'" }

describeBroker('rabbitmq', () => {
  let broker: Awaited<ReturnType<typeof startBroker>>
  beforeAll(async () => {
    broker = await startBroker('rabbitmq', { definitions })
  })
  afterAll(() => broker.stop())

  function as(username = broker.username, password = username === broker.username ? broker.password : username) {
    const amqpUrl = Object.assign(new URL(broker.amqpUrl), { username, password }).href
    const live = new LiveBroker({ ...broker, username, password, amqpUrl })
    onTestFinished(() => live.close())
    return live
  }

  async function filled(options) {
    const owner = as()
    const queue = await owner.queue(options)
    await owner.publish('amqp091', queue, messages)
    return { owner, queue }
  }

  test.each(['amqp091', 'amqp10'] as const)('reading is enough to share a classic queue over %s', async (protocol) => {
    const { owner, queue } = await filled()
    const reader = as('reader')
    const takings = await Promise.all([0, 1].map((k) => take(reader, protocol, queue, { selector: `k = '${k}'` })))
    for (const [k, { bodies }] of takings.entries()) {
      expect(inOrder(await bodies.count(20))).toEqual(bodiesOf(messages, (kind) => kind === `${k}`))
    }
    await reader.disconnect()
    expect(inOrder(await owner.drain(queue))).toEqual(bodiesOf(messages, (kind) => kind === '2'))
  })

  test.each([
    ['amqp091', 'quorum', /write permission on amq\.default/],
    ['stomp', 'classic', /configure permission/],
  ] as const)('over %s, a %s queue needs more, and says what', async (protocol, type, wayOut) => {
    const { owner, queue } = await filled({ type })
    await expect(take(as('reader'), protocol, queue, selective)).rejects.toThrow(wayOut)
    expect((await getOne(owner, queue)).fields.redelivered).toBe(false)
  })

  test("another user's user-id is neither forged nor lost", async () => {
    const owner = as()
    const queue = await owner.queue({ type: 'quorum' })
    ;(await as('other').channel()).sendToQueue(queue.name, Buffer.from('theirs'), { userId: 'other' })
    const taking = await take(owner, 'amqp091', queue, selective)
    await expect.poll(() => taking.counters.held).toBe(1)
    const seen = collector()
    await withSelectors(await owner.channel()).consume(queue.name, seen.add, { selector: "JMSXUserID = 'other'" })
    const [message] = await seen.count(1)
    expect([bodyOf(message), message.properties.userId]).toEqual(['theirs', 'other'])
  })

  test('a delivery limit of 2, set by policy, takes nothing in ten laps', async () => {
    const owner = as()
    const queue = spell('rabbitmq', 'queue', uniqueName('limited'))
    await (await owner.channel()).assertQueue(queue.name, { arguments: { 'x-queue-type': 'quorum' } })
    await owner.publish('amqp091', queue, messages)
    for (let lap = 0; lap < 10; lap++) {
      const taking = await take(owner, 'amqp091', queue, { selector: "k = 'none'" })
      await expect.poll(() => taking.counters.held).toBe(60)
      await taking[Symbol.asyncDispose]()
    }
    expect(await owner.drain(queue)).toEqual(bodiesOf(messages))
  })
})
