// Up to RabbitMQ 4.2, a quorum queue takes unmatched messages back as copies.
import { toJms, withSelectors } from 'jms-selector/amqplib'
import { withSelectors as wrapRhea } from 'jms-selector/rhea'
import rhea from 'rhea'
import { expect, test } from 'vitest'
import { encodedOf } from '../../adapters/amqplib/encoded.ts'
import { entriesOf, Property, splitProperties } from '../../adapters/amqplib/wire-bytes.ts'
import {
  bodyOf,
  collector,
  describeBroker,
  expectCounts,
  getOne,
  inOrder,
  numbered,
  rheaEvent,
  take,
  useBroker,
  withDeadLetters,
} from './support/index.ts'

const nothing = { selector: "k = 'none'" }

/** Has an unselective reader hold the queue's messages and give them back. */
async function lap(live, queue, count = 1) {
  const taking = await take(live, 'amqp091', queue, nothing)
  await expect.poll(() => taking.counters.delivered).toBeGreaterThanOrEqual(count)
  await taking[Symbol.asyncDispose]()
}

const typedHeaders = {
  long: { '!': 'long', value: 2n ** 63n - 1n },
  smallLong: { '!': 'long', value: 5 },
  double: { '!': 'double', value: 2 },
  float: { '!': 'float', value: 1.1 },
  bytes: Buffer.from([0xff, 0]),
  nested: { list: [1, 'é', true, null], at: { '!': 'timestamp', value: 7 } },
}
const properties = {
  contentType: 'a/b',
  contentEncoding: 'x',
  persistent: true,
  priority: 3,
  correlationId: 'c',
  replyTo: 'r',
  messageId: 'm',
  timestamp: 9,
  type: 't',
  appId: 'a',
}

const headerBytes = (message) => Object.fromEntries(entriesOf(splitProperties(encodedOf(message))[Property.headers]))

describeBroker('rabbitmq', () => {
  test('a copy has the bytes of its original, however often it is made', async () => {
    const live = useBroker('rabbitmq')
    const [queue, untouched] = [await live.queue({ type: 'quorum' }), await live.queue({ type: 'quorum' })]
    const channel = withSelectors(await live.channel())
    const content = Buffer.alloc(300_000, 'é')
    const options = { ...properties, userId: live.details.username, headers: typedHeaders }
    for (const { name } of [queue, untouched]) channel.sendToQueue(name, content, options)
    for (let round = 0; round < 25; round++) await lap(live, queue)

    const [copy, original] = [await channel.get(queue.name), await channel.get(untouched.name)]
    expect(copy.content.equals(content)).toBe(true)
    expect({ ...copy.properties, headers: undefined }).toEqual({ ...original.properties, headers: undefined })
    expect(headerBytes(copy)).toEqual({ ...headerBytes(original), 'x-jms-selector-copy': expect.any(Buffer) })
    expect(toJms(copy).properties.long).toBe(2n ** 63n - 1n)
  })

  test('CC routes once, and a wrapped consumer sees the message as it was published', async () => {
    const live = useBroker('rabbitmq')
    const [queue, other] = [await live.queue({ type: 'quorum' }), await live.queue()]
    const channel = withSelectors(await live.channel())
    for (const { name } of [queue, other]) await channel.bindQueue(name, 'amq.direct', name)
    await channel.bindQueue(queue.name, 'amq.direct', `key-${queue.name}`)
    channel.publish('amq.direct', `key-${queue.name}`, Buffer.from('a'), {
      CC: other.name,
      expiration: 600_000,
      headers: { k: '1' },
    })
    await lap(live, queue)
    await lap(live, queue)

    const seen = collector()
    await channel.consume(queue.name, seen.add, { selector: "k = '1'" })
    const [{ fields, properties }] = await seen.count(1)
    expect(fields).toMatchObject({ exchange: 'amq.direct', routingKey: `key-${queue.name}` })
    expect(properties).toMatchObject({ expiration: '600000' })
    expect(properties.headers).toEqual({ k: '1', CC: [other.name] })
    expect(await live.drain(other)).toEqual(['a'])
  })

  // Copies wait in users' queues, so every later release must read this header.
  test('a stored copy of format 1 is restored', async () => {
    const live = useBroker('rabbitmq')
    const { name } = await live.queue({ type: 'quorum' })
    const channel = withSelectors(await live.channel())
    const expiry = `{"original":"900000","deadline":${Date.now() + 600_000},"left":"600000"}`
    const record = `{"queue":"${name}","exchange":"orders","routingKey":"new","cc":["audit"],"expiry":${expiry},"returns":2,"lap":"x"}`
    channel.sendToQueue(name, Buffer.from('a'), {
      expiration: 600_000,
      headers: { k: '1', 'x-jms-selector-copy': record },
    })
    const seen = collector()
    await channel.consume(name, seen.add, { selector: "k = '1'" })
    const [{ fields, properties }] = await seen.count(1)
    expect([fields.exchange, fields.routingKey, properties.expiration]).toEqual(['orders', 'new', '900000'])
    expect(properties.headers).toEqual({ k: '1', CC: ['audit'], 'x-delivery-count': 2 })
  })

  test('a message expires although it is copied again and again', async () => {
    const live = useBroker('rabbitmq')
    const [queue, dead] = await withDeadLetters(live, { type: 'quorum' })
    const channel = await live.channel()
    channel.sendToQueue(queue.name, Buffer.from('short-lived'), { expiration: 1500 })
    await take(live, 'amqp091', queue, { ...nothing, maxHold: 100 })
    // Each arrival starts a lap, well within the time to live.
    const stir = setInterval(() => channel.sendToQueue(queue.name, Buffer.from('stir'), { expiration: 1500 }), 200)
    const deadLetters = collector()
    await live.consume('amqp091', dead, (message) => bodyOf(message) === 'short-lived' && deadLetters.add(message))
    const [expired] = await deadLetters.count(1).finally(() => clearInterval(stir))
    expect(Number(expired.properties.headers['x-death'][0]['original-expiration'])).toBeLessThan(1500)
  })

  test.each([
    ['wrapped', { selector: "k = '0'" }],
    ['plain', {}],
  ])('a message that its %s consumer keeps failing is dead-lettered', async (_, options) => {
    const live = useBroker('rabbitmq')
    const [queue, dead] = await withDeadLetters(live, { type: 'quorum', arguments: { 'x-delivery-limit': 5 } })
    await take(live, 'amqp091', queue, nothing)
    const failing = await take(live, 'amqp091', queue, {
      ...options,
      prefetch: 1,
      handle: ({ requeue }) => setTimeout(requeue, 150),
    })
    await live.publish(
      'amqp091',
      queue,
      numbered(1, () => 0),
    )
    expect(bodyOf(await getOne(live, dead))).toBe('0')
    expect(failing.bodies.items.length).toBeGreaterThanOrEqual(6)
  })

  test("an AMQP 1.0 producer's message is never copied, since a copy would lose its subject", async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue({ type: 'quorum', arguments: { 'x-delivery-limit': 6 } })
    const sender = (await live.rhea()).open_sender({ target: queue.amqp10.target })
    await rheaEvent(sender, 'sendable')
    sender.send({ body: { an: 'object' }, subject: 'kept', application_properties: { n: rhea.types.wrap_long(5) } })
    await rheaEvent(sender, 'accepted')
    for (let round = 0; round < 3; round++) await lap(live, queue)

    const failures = collector()
    await take(live, 'amqp091', queue, { ...nothing, onError: failures.add })
    expect(await failures.count(1)).toMatchObject([
      { code: 'SUBSCRIPTION_CANNOT_KEEP', message: expect.stringContaining('intact') },
    ])
    const seen = collector()
    await live.consume('amqp10', queue, seen.add)
    expect(await seen.count(1)).toMatchObject([{ body: { an: 'object' }, subject: 'kept' }])
  })

  test('a queue that refuses copies because it is full loses nothing', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue({
      type: 'quorum',
      arguments: { 'x-max-length': 50, 'x-overflow': 'reject-publish' },
    })
    const taking = await take(live, 'amqp091', queue, nothing)
    for (let sent = 0; sent < 150; sent += 25) {
      await live.publish(
        'amqp091',
        queue,
        numbered(25, () => 1, sent),
      )
      await expect.poll(() => taking.counters.held).toBe(sent + 25)
    }
    const late = await take(live, 'amqp091', queue, { selector: "k = '1'", prefetch: 1 })
    expect(inOrder(await late.bodies.count(150))).toEqual(numbered(150, () => 1).map(({ body }) => body))
    await expectCounts(live, queue, { messageCount: 0 })
  })

  test.each(['amqp091', 'amqp10'] as const)('told that the broker is 4.3, %s gives back in place', async (protocol) => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue({ type: 'quorum' })
    await live.publish(
      'amqp091',
      queue,
      numbered(20, (n) => n % 2),
    )
    const seen = collector()
    let subscription: AsyncDisposable
    if (protocol === 'amqp091') {
      const channel = withSelectors(await live.channel())
      channel.connection.serverProperties.version = '4.3.0'
      subscription = await channel.consume(queue.name, seen.add, { selector: "k = '1'", noAck: true })
    } else {
      const connection = wrapRhea(await live.rhea())
      connection.remote.open.properties = { product: 'RabbitMQ', version: '4.3.0' }
      subscription = connection
        .open_receiver({ source: queue.amqp10.source, selector: "k = '1'" })
        .on('message', seen.add)
    }
    await seen.count(10)
    await subscription[Symbol.asyncDispose]()
    const first = await getOne(live, queue)
    expect([bodyOf(first), first.fields.redelivered, first.properties.headers['x-jms-selector-copy']]).toEqual([
      '0',
      true,
      undefined,
    ])
    expect(await live.drain(queue)).toHaveLength(9)
  })
})
