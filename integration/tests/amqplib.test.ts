import { once } from 'node:events'
import { withSelectors } from 'jms-selector/amqplib'
import { expect, test } from 'vitest'
import { bodyOf, collector, describeBroker, expectCounts, inOrder, numbered, useBroker } from './support/index.ts'

const even = { selector: "k = '0'" }
const odd = ['1', '3', '5', '7', '9']

/** Ten messages, of which a wrapped channel has been given the even ones. */
async function given(options = {}) {
  const live = useBroker('rabbitmq')
  const queue = await live.queue()
  await live.publish(
    'amqp091',
    queue,
    numbered(10, (n) => n % 2),
  )
  const channel = withSelectors(await live.channel())
  const seen = collector()
  const consuming = await channel.consume(queue.name, seen.add, { ...even, ...options })
  const taken = await seen.count(5)
  const left = () =>
    channel
      .close()
      .then(() => live.drain(queue))
      .then(inOrder)
  return { live, queue, channel, seen, consuming, taken, left }
}

describeBroker('rabbitmq', () => {
  test('ack with allUpTo covers only what the user was given', async () => {
    const { channel, taken, left } = await given()
    channel.ack(taken[2], true)
    expect(await left()).toEqual(inOrder([...odd, '6', '8']))
  })

  test.each([
    ['ackAll', (channel) => channel.ackAll()],
    ['nackAll without requeue', (channel) => channel.nackAll(false)],
    ['nack with allUpTo', (channel, taken) => channel.nack(taken[4], true, false)],
    ['reject', (channel, taken) => taken.map((message) => channel.reject(message, false))],
    ['ack of a cloned message', (channel, taken) => taken.map(({ fields }) => channel.ack({ fields: { ...fields } }))],
  ])('%s leaves the unmatched messages', async (_, settle) => {
    const { channel, taken, left } = await given()
    settle(channel, taken)
    expect(await left()).toEqual(odd)
  })

  test('noAck takes the matches only', async () => {
    expect(await (await given({ noAck: true })).left()).toEqual(odd)
  })

  test.each(['nackAll', 'recover'])('%s has the matches delivered again', async (method) => {
    const { channel, seen } = await given()
    await channel[method]()
    expect((await seen.count(10)).slice(5).map(bodyOf)).toEqual(['0', '2', '4', '6', '8'])
  })

  test('a cumulative ack spans plain consumers, get and selectors, in the order given', async () => {
    const { live, channel, queue, seen, left } = await given()
    const other = await live.queue()
    await live.publish(
      'amqp091',
      other,
      numbered(3, () => 0, 100),
    )
    await channel.get(other.name)
    await channel.consume(other.name, seen.add)
    await seen.count(7)
    await live.publish(
      'amqp091',
      queue,
      numbered(2, () => 0, 10),
    )
    channel.ack((await seen.count(9))[7], true)
    expect(await left()).toEqual([...odd, '11'])
    expect(await live.drain(other)).toEqual([])
  })

  test('cancel gives the rest back, and leaves running messages to be acknowledged', async () => {
    const { live, queue, channel, consuming, taken, left } = await given({ consumerTag: 'mine' })
    expect([consuming.consumerTag, taken[0].fields.consumerTag]).toEqual(['mine', 'mine'])
    await channel.cancel('mine')
    expect(await channel.checkQueue(queue.name)).toMatchObject({ messageCount: 5, consumerCount: 0 })
    for (const message of taken) channel.ack(message)
    await expectCounts(live, queue, { messageCount: 5 })
    expect(await left()).toEqual(odd)
  })

  test('closing the channel closes ours, and returns what was not acknowledged', async () => {
    const { channel, taken, left } = await given()
    expect(await left()).toHaveLength(10)
    expect(channel.connection.channels.filter(Boolean)).toHaveLength(1)
    expect(() => channel.ack(taken[0])).toThrow(/Channel clos/)
  })

  test('a wrapped connection wraps its channels, which share a consumer and keep a global prefetch', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue()
    const connection = withSelectors(withSelectors(await live.amqplib()))
    const [first, second] = [await connection.createChannel(), await connection.createConfirmChannel()]
    const [limited, free] = [collector(), collector()]
    await first.prefetch(2, true)
    await first.consume(queue.name, limited.add, { selector: "k = '0'" })
    await first.consume(queue.name, limited.add, { selector: "k = '1'" })
    await second.consume(queue.name, free.add, { selector: "k = '2'" })
    await live.publish(
      'amqp091',
      queue,
      numbered(9, (n) => n % 3),
    )
    await free.count(3)
    await expectCounts(live, queue, { consumerCount: 1 })
    expect(limited.items).toHaveLength(2)
    first.ack(limited.items[0])
    expect(await limited.count(3)).toHaveLength(3)
  })

  test('a message with no header table is kept, or matches IS NULL', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue()
    await live.publish('amqp10', queue, [{ body: 'bare' }])
    const channel = withSelectors(await live.channel())
    const seen = collector()
    const first = await channel.consume(queue.name, seen.add, even)
    await expect.poll(() => first.counters.delivered).toBe(1)
    await channel.consume(queue.name, seen.add, { selector: 'k IS NULL' })
    const [message] = await seen.count(1)
    expect([bodyOf(message), message.properties.headers]).toEqual(['bare', undefined])
  })

  test('get refuses a selector', async () => {
    const { channel, queue } = await given()
    await expect(channel.get(queue.name, even)).rejects.toThrow(/Use receive/)
  })

  test('a missing queue fails as it does without a selector', async () => {
    const channel = withSelectors(await useBroker('rabbitmq').channel())
    const failed = once(channel, 'error')
    await expect(channel.consume('no-such-queue', () => {}, even)).rejects.toMatchObject({ code: 404 })
    expect(await failed).toMatchObject([{ code: 404 }])
  })

  test('bindSelector routes a superset, which consume narrows', async () => {
    const live = useBroker('rabbitmq')
    const channel = withSelectors(await live.channel())
    const { queue } = await channel.assertQueue('', { exclusive: true })
    const selector = `run = '${queue}' AND "x-tier" = 1 AND zone NOT IN ('eu', 'us')`
    await channel.bindSelector(queue, 'amq.match', selector)
    const seen = collector()
    const { counters } = await channel.consume(queue, seen.add, { selector, noAck: true })
    for (const [tier, zone] of [
      [2, 'jp'],
      [1, 'eu'],
      [1, 'jp'],
    ]) {
      channel.publish('amq.match', '', Buffer.from(`${tier} ${zone}`), {
        headers: { run: queue, 'x-tier': tier, zone },
      })
    }
    expect((await seen.count(1)).map(bodyOf)).toEqual(['1 jp'])
    expect(counters).toMatchObject({ delivered: 2, discarded: 1 })
  })
})
