import { withSelectors } from 'jms-selector/amqplib'
import { describe, expect, test } from 'vitest'
import {
  bodiesOf,
  bodyOf,
  collector,
  describeBroker,
  describePairs,
  expectCounts,
  inOrder,
  numbered,
  pairs,
  recordingLogger,
  spell,
  take,
  uniqueName,
  useBroker,
  withDeadLetters,
  wrapped,
} from './support/index.ts'

const messages = numbered(301, (n) => n % 3)
const wanted = bodiesOf(messages, (kind) => kind === '0')
const others = bodiesOf(messages, (kind) => kind !== '0')
const inClient = { selector: "k = '0'", pushdown: 'never' } as const

const spelled = (protocol, queue) =>
  ({ stomp: queue.stomp.destination, amqp10: queue.amqp10.target.address, amqp091: queue.name })[protocol]

describePairs(({ broker, protocol }) => {
  async function filled() {
    const live = useBroker(broker)
    const queue = await live.queue()
    await live.publish(protocol, queue, messages)
    return { live, queue }
  }

  test('discard takes the rest away', async () => {
    const { live, queue } = await filled()
    const taking = await take(live, protocol, queue, { ...inClient, unmatched: 'discard', prefetch: 1 })
    expect(await taking.bodies.count(101)).toEqual(wanted)
    await taking[Symbol.asyncDispose]()
    expect(taking.counters).toMatchObject({ delivered: 301, matched: 101, discarded: 200, givenBack: 0 })
    expect(await live.drain(queue)).toEqual([])
  })

  test('discard spares what another local subscription selects', async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    const client = await wrapped(live, protocol)
    const first = await client.subscribe(queue, { ...inClient, unmatched: 'discard' })
    const second = await client.subscribe(queue, { ...inClient, selector: "k = '1'", unmatched: 'discard' })
    await live.publish(protocol, queue, messages)
    expect(await first.bodies.count(101)).toEqual(wanted)
    expect(await second.bodies.count(100)).toEqual(bodiesOf(messages, (kind) => kind === '1'))
  })

  test('forward moves the rest, with their properties, to another queue, or is refused', async () => {
    const { live, queue } = await filled()
    const target = await live.queue()
    const forwarding = take(live, protocol, queue, { ...inClient, unmatched: { forward: spelled(protocol, target) } })
    if (broker === 'rabbitmq' && protocol === 'stomp') {
      await expect(forwarding).rejects.toMatchObject({ code: 'SUBSCRIPTION_CANNOT_FORWARD' })
      return expect(await live.drain(queue)).toHaveLength(301)
    }
    const taking = await forwarding
    expect(await taking.bodies.count(101)).toEqual(wanted)
    await expect.poll(() => taking.counters.forwarded, { timeout: 20_000 }).toBe(200)
    await taking[Symbol.asyncDispose]()
    expect(await live.drain(queue)).toEqual([])
    const moved = await take(live, protocol, target, { selector: "k IN ('1', '2')" })
    expect(await moved.bodies.count(200)).toEqual(others)
  })
})

describePairs(
  ({ broker, protocol }) => {
    test('reject takes the dead-letter route, or is refused where there is none', async () => {
      const live = useBroker(broker)
      const queue = await live.queue()
      const k = uniqueName('rejected')
      await live.publish(
        protocol,
        queue,
        numbered(1, () => k),
      )
      const taking = take(live, protocol, queue, { ...inClient, unmatched: 'reject' })
      if (broker === 'artemis' && protocol === 'stomp') {
        await expect(taking).rejects.toMatchObject({ code: 'SUBSCRIPTION_CANNOT_REJECT' })
        return expect(await live.drain(queue)).toEqual(['0'])
      }
      await taking
      const deadLetters = spell(broker, 'queue', broker === 'artemis' ? 'DLQ' : 'ActiveMQ.DLQ')
      const dead = await take(live, protocol, deadLetters, { selector: `k = '${k}'` })
      expect(await dead.bodies.count(1)).toEqual(['0'])
    })
  },
  pairs.filter(({ broker }) => broker !== 'rabbitmq'),
)

describeBroker('rabbitmq', () => {
  describe.each(['amqp091', 'amqp10', 'stomp'] as const)('over %s', (protocol) => {
    test.each(['classic', 'quorum'] as const)('reject dead-letters the rest of a %s queue', async (type) => {
      const live = useBroker('rabbitmq')
      const [queue, dead] = await withDeadLetters(live, { type })
      await live.publish('amqp091', queue, messages)
      const taking = await take(live, protocol, queue, { ...inClient, unmatched: 'reject' })
      expect(await taking.bodies.count(101)).toEqual(wanted)
      await expectCounts(live, dead, { messageCount: 200 })
      await taking[Symbol.asyncDispose]()
      expect(await live.drain(queue)).toEqual([])
      expect(inOrder(await live.drain(dead))).toEqual(others)
    })

    test('the safest policy wins among subscriptions that share a queue', async () => {
      const live = useBroker('rabbitmq')
      const queue = await live.queue()
      const client = await wrapped(live, protocol)
      await client.subscribe(queue, { selector: "k = 'none'" })
      const taking = await client.subscribe(queue, { ...inClient, unmatched: 'discard' })
      await live.publish('amqp091', queue, messages)
      await taking.bodies.count(101)
      await client.close()
      expect(inOrder(await live.drain(queue))).toEqual(others)
    })

    const refusals = [
      [
        'a single active consumer',
        { arguments: { 'x-message-ttl': 600_000, 'x-single-active-consumer': true } },
        /single active/,
      ],
      ['a delivery limit of 0', { type: 'quorum', arguments: { 'x-delivery-limit': 0 } }, /delivery limit/],
      ...(protocol === 'amqp091' ? [] : [['a quorum queue', { type: 'quorum' }, /amqplib/]]),
      ...(protocol === 'stomp' ? [['an expiring queue', { arguments: { 'x-expires': 600_000 } }, /expires/]] : []),
    ]
    test.each(refusals)('keeping is refused for %s, before a message is touched', async (_, options, cause) => {
      const live = useBroker('rabbitmq')
      const queue = await live.queue(options)
      await live.publish(
        'amqp091',
        queue,
        numbered(1, () => 1),
      )
      const error = await take(live, protocol, queue, inClient).catch((error) => error)
      expect(error).toMatchObject({ code: 'SUBSCRIPTION_CANNOT_KEEP', message: expect.stringMatching(cause) })
      expect(error.message).toContain('{ forward: name }')
      const seen = collector()
      await live.consume('amqp091', queue, seen.add)
      expect((await seen.count(1))[0].fields.redelivered).toBe(false)
    })
  })

  describe.each(['amqp091', 'amqp10'] as const)('over %s', (protocol) => {
    test('forwarding to a queue that does not exist is refused', async () => {
      const live = useBroker('rabbitmq')
      const queue = await live.queue()
      await live.publish('amqp091', queue, messages)
      const forward = spelled(protocol, spell('rabbitmq', 'queue', uniqueName('missing')))
      await expect(take(live, protocol, queue, { ...inClient, unmatched: { forward } })).rejects.toMatchObject({
        code: 'SUBSCRIPTION_CANNOT_FORWARD',
      })
      expect(await live.drain(queue)).toHaveLength(301)
    })

    test('a message stays when the queue that it was to go to has been deleted', async () => {
      const live = useBroker('rabbitmq')
      const [queue, target] = [await live.queue(), await live.queue()]
      const failures = collector()
      await take(live, protocol, queue, {
        ...inClient,
        unmatched: { forward: spelled(protocol, target) },
        onError: failures.add,
      })
      await (await live.channel()).deleteQueue(target.name)
      await live.publish(
        'amqp091',
        queue,
        numbered(1, () => 1),
      )
      expect(await failures.count(1)).toMatchObject([{ code: 'SUBSCRIPTION_CANNOT_FORWARD' }])
      await live.disconnect()
      expect(await live.drain(queue)).toEqual(['0'])
    })
  })

  test.each(['amqp091', 'amqp10'] as const)('an auto-delete queue outlives the laps over %s', async (protocol) => {
    const live = useBroker('rabbitmq')
    const queue = spell('rabbitmq', 'queue', uniqueName('auto-delete'))
    await (await live.channel()).assertQueue(queue.name, { autoDelete: true })
    await expect(take(live, 'stomp', queue, inClient)).rejects.toThrow(/auto-delete/)
    await live.publish('amqp091', queue, messages)
    const first = await take(live, protocol, queue, { ...inClient, maxHold: 100 })
    await expect.poll(() => first.counters.givenBack, { timeout: 10_000 }).toBeGreaterThanOrEqual(200)
    const second = await take(live, protocol, queue, { selector: "k <> '0'" })
    expect(inOrder(await second.bodies.count(200))).toEqual(others)
    expect(first.bodies.items).toEqual(wanted)
  })

  test('a quorum queue that expires outlives a rest', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue({ type: 'quorum', arguments: { 'x-expires': 3000 } })
    await live.publish(
      'amqp091',
      queue,
      numbered(100, () => 1),
    )
    const taking = await take(live, 'amqp091', queue, { ...inClient, maxHold: 100 })
    // One message is taken and given back each second.
    await expect.poll(() => taking.counters.givenBack, { timeout: 30_000 }).toBeGreaterThanOrEqual(107)
    await live.disconnect()
    expect(await live.drain(queue)).toHaveLength(100)
  })

  test('over STOMP, a property that the wire drops is named once, and its messages stay', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue()
    await live.publish('amqp091', queue, [{ body: 'typed', properties: { amount: 500, zone: 'secret-zone' } }])
    const logger = recordingLogger()
    await take(live, 'stomp', queue, { selector: 'zone IS NOT NULL AND amount > 100', logger })
    await expect.poll(logger.warnings, { timeout: 10_000 }).toEqual([expect.stringContaining('"amount"')])
    expect(JSON.stringify(logger.lines)).not.toMatch(/secret-zone|typed/)
    await live.disconnect()
    expect(await live.drain(queue)).toEqual(['typed'])
  })

  test('an exclusive queue discards, until a plain consumer joins it', async () => {
    const channel = withSelectors(await useBroker('rabbitmq').channel())
    const { queue } = await channel.assertQueue('', { exclusive: true })
    const send = (k) => channel.sendToQueue(queue, Buffer.from(k), { headers: { k } })
    const selective = await channel.consume(queue, () => {}, { ...inClient, noAck: true })
    send('1')
    await expect.poll(() => selective.counters.discarded).toBe(1)
    const plain = collector()
    await channel.consume(queue, plain.add, { noAck: true })
    for (const k of '2345') send(k)
    expect((await plain.count(4)).map(bodyOf).sort()).toEqual([...'2345'])
  })
})
