import { describe, expect, onTestFinished, test } from 'vitest'
import {
  bodiesOf,
  bodyOf,
  collector,
  describeBroker,
  inOrder,
  numbered,
  take,
  useBroker,
  wrapped,
} from './support/index.ts'

const paths = [
  { protocol: 'amqp091', type: 'classic' },
  { protocol: 'amqp091', type: 'quorum' },
  { protocol: 'amqp10', type: 'classic' },
  { protocol: 'stomp', type: 'classic' },
] as const

const isWanted = (kind) => kind === '0'
const isOther = (kind) => kind !== '0'

describeBroker('rabbitmq', () => {
  describe.each(paths)('a shared $type queue over $protocol', ({ protocol, type }) => {
    async function filled(messages) {
      const live = useBroker('rabbitmq')
      const queue = await live.queue({ type })
      await live.publish('amqp091', queue, messages)
      return { live, queue }
    }

    test('a lone consumer gets its tenth in order, and leaves the rest in order', async () => {
      const messages = numbered(2000, (n) => n % 10)
      const { live, queue } = await filled(messages)
      const taking = await take(live, protocol, queue, { selector: "k = '0'", prefetch: 10 })
      expect(await taking.ready).toMatchObject({ where: 'client' })
      expect(await taking.bodies.count(200)).toEqual(bodiesOf(messages, isWanted))
      await expect.poll(() => taking.counters.delivered).toBeGreaterThanOrEqual(2000)
      await taking[Symbol.asyncDispose]()
      expect(taking.counters).toMatchObject({ matched: 200, discarded: 0, held: 0 })
      expect(taking.counters.givenBack).toBe(taking.counters.delivered - 200)
      expect(await live.drain(queue)).toEqual(bodiesOf(messages, isOther))
    })

    test('three clients with disjoint selectors each get their own, once', async () => {
      const messages = numbered(3000, (n) => n % 3)
      const { live, queue } = await filled(messages)
      const takings = await Promise.all(
        [0, 1, 2].map((k) => take(live, protocol, queue, { selector: `k = '${k}'`, prefetch: 10 })),
      )
      await Promise.all(takings.map(({ bodies }) => bodies.count(1000)))
      await live.disconnect()
      for (const [k, { bodies }] of takings.entries()) {
        expect(inOrder(bodies.items)).toEqual(bodiesOf(messages, (kind) => kind === `${k}`))
      }
      expect(await live.drain(queue)).toEqual([])
    })

    test('one match is found behind 20,000, and nothing else is taken', async () => {
      const messages = numbered(20_001, (n) => (n === 20_000 ? 0 : 1))
      const { live, queue } = await filled(messages)
      const taking = await take(live, protocol, queue, { selector: "k = '0'", prefetch: 1 })
      expect(await taking.bodies.count(1)).toEqual(['20000'])
      expect(taking.counters.delivered).toBeLessThan(21_025)
      await live.disconnect()
      expect(inOrder(await live.drain(queue))).toEqual(bodiesOf(messages, isOther))
    })

    test('a tenth of a deep queue comes in order, although it is read on many lanes', async () => {
      // Past what one connection's share of sessions holds.
      const messages = numbered(protocol === 'amqp10' ? 40_000 : 10_000, (n) => n % 10)
      const { live, queue } = await filled(messages)
      const taking = await take(live, protocol, queue, { selector: "k = '0'", prefetch: 10 })
      expect(await taking.bodies.count(messages.length / 10)).toEqual(bodiesOf(messages, isWanted))
      await taking[Symbol.asyncDispose]()
      const left = await live.drain(queue)
      expect(type === 'classic' ? left : inOrder(left)).toEqual(bodiesOf(messages, isOther))
    })

    test('a plain consumer that comes late gets all that was not selected', async () => {
      const messages = numbered(2000, (n) => n % 10)
      const { live, queue } = await filled(messages)
      const taking = await take(live, protocol, queue, { selector: "k = '0'" })
      await taking.bodies.count(200)
      const late = collector<string>()
      await live.consume('amqp091', queue, (message) => late.add(bodyOf(message)))
      expect(inOrder(await late.count(1800))).toEqual(bodiesOf(messages, isOther))
    })

    test('a match that arrives after the rest was given back is found', async () => {
      const { live, queue } = await filled(numbered(50, () => 1))
      const taking = await take(live, protocol, queue, { selector: "k = '0'", maxHold: 100 })
      await expect.poll(() => taking.counters.givenBack, { timeout: 10_000 }).toBeGreaterThanOrEqual(50)
      await live.publish(
        'amqp091',
        queue,
        numbered(1, () => 0, 50),
      )
      expect(await taking.bodies.count(1)).toEqual(['50'])
    })

    test('25 restarts lose nothing, repeat nothing, and keep the matches in order', async () => {
      const messages = numbered(400, (n) => n % 4)
      const { live, queue } = await filled(messages)
      const acknowledged: string[] = []
      for (let restart = 1; restart <= 25; restart++) {
        const client = await wrapped(live, protocol)
        const handle = (message) =>
          acknowledged.length < restart * 4 && acknowledged.push(message.body) && message.ack()
        const taking = await client.subscribe(queue, { selector: "k = '0'", prefetch: 1, handle })
        await taking.bodies.until(() => acknowledged.length === restart * 4)
        await client.close()
      }
      expect(acknowledged).toEqual(bodiesOf(messages, isWanted))
      expect(inOrder(await live.drain(queue))).toEqual(bodiesOf(messages, isOther))
    })

    test('selectors that cover the queue share a consumer, and cost one delivery a message', async () => {
      const { live, queue } = await filled([])
      const client = await wrapped(live, protocol)
      const takings = []
      for (const k of [0, 1, 2]) {
        takings.push(
          await client.subscribe(queue, {
            selector: `k = '${k}'`,
            prefetch: 5,
            handle: ({ ack }) => setImmediate(ack),
          }),
        )
      }
      const messages = numbered(3000, (n) => n % 3)
      await live.publish('amqp091', queue, messages)
      for (const [k, { bodies }] of takings.entries()) {
        expect(await bodies.count(1000)).toEqual(bodiesOf(messages, (kind) => kind === `${k}`))
      }
      expect(takings[0].counters).toMatchObject({ delivered: 3000, matched: 1000, givenBack: 0, held: 0 })
    })

    test('subscriptions that match the same message take turns', async () => {
      const { live, queue } = await filled([])
      const client = await wrapped(live, protocol)
      const first = await client.subscribe(queue, { selector: "k = '0'" })
      const second = await client.subscribe(queue, { selector: "k <> '1'" })
      await live.publish(
        'amqp091',
        queue,
        numbered(6, () => 0),
      )
      expect([await first.bodies.count(3), await second.bodies.count(3)].sort()).toEqual([
        ['0', '2', '4'],
        ['1', '3', '5'],
      ])
    })

    test('subscriptions come and go while it runs', async () => {
      const messages = numbered(90, (n) => n % 3)
      const { live, queue } = await filled(messages)
      const client = await wrapped(live, protocol)
      const first = await client.subscribe(queue, { selector: "k = '0'" })
      await first.bodies.count(30)
      await expect.poll(() => first.counters.delivered).toBeGreaterThanOrEqual(90)
      const second = await client.subscribe(queue, { selector: "k = '1'" })
      expect(await second.bodies.count(30)).toEqual(bodiesOf(messages, (kind) => kind === '1'))
      await first[Symbol.asyncDispose]()
      await live.publish(
        'amqp091',
        queue,
        numbered(2, (n) => n % 3, 90),
      )
      await second.bodies.count(31)
      await client.close()
      expect(first.bodies.items).toHaveLength(30)
      expect(inOrder(await live.drain(queue))).toEqual([...bodiesOf(messages, (kind) => kind === '2'), '90'])
    })

    // Copies go behind what has not been read yet.
    if (type === 'classic') {
      test('a subscription that joins in the middle of a scan gets its matches in order', async () => {
        const messages = numbered(3000, (n) => n % 3)
        const { live, queue } = await filled(messages)
        const client = await wrapped(live, protocol)
        const first = await client.subscribe(queue, { selector: "k = '0'" })
        await first.bodies.count(100)
        const second = await client.subscribe(queue, { selector: "k = '1'" })
        expect(await second.bodies.count(1000)).toEqual(bodiesOf(messages, (kind) => kind === '1'))
        expect(await first.bodies.count(1000)).toEqual(bodiesOf(messages, isWanted))
      })
    }

    test('the prefetch holds, with a message that does not match first', async () => {
      const { live, queue } = await filled(numbered(200, (n) => (n === 0 ? 1 : 0)))
      const running = []
      const taking = await take(live, protocol, queue, {
        selector: "k = '0'",
        prefetch: 1,
        handle: (message) => running.push(message),
      })
      for (let number = 1; number <= 5; number++) {
        await taking.bodies.count(number)
        await live.publish('amqp091', queue, [])
        expect(running.map(({ body }) => body)).toEqual([`${number}`])
        running.pop().ack()
      }
    })

    test.each([
      { kind: 'is always free', isOthers: (n) => n > 3000 && n % 10 === 0, work: (finish) => finish() },
      {
        kind: 'is busy for a moment',
        isOthers: (n) => n >= 5980,
        prefetch: 1,
        work: (finish) => setTimeout(finish, 10),
      },
    ])('a handler that hangs does not starve a subscription that $kind', async ({ isOthers, prefetch, work }) => {
      const { live, queue } = await filled([])
      const client = await wrapped(live, protocol)
      await client.subscribe(queue, { selector: "k = '1'", prefetch: 1, handle: () => {} })
      const finished = collector()
      const handle = ({ ack, body }) =>
        work(() => {
          ack()
          finished.add(body)
        })
      await client.subscribe(queue, { selector: "k = '0'", prefetch, handle })
      const messages = numbered(6000, (n) => (isOthers(n) ? 0 : 1))
      await live.publish('amqp091', queue, messages)
      const expected = bodiesOf(messages, isWanted)
      expect(await finished.count(expected.length)).toEqual(expected)
      await live.disconnect()
      const left = new Set(await live.drain(queue))
      expect(inOrder([...left])).toEqual(bodiesOf(messages, isOther))
    })

    test('a handler that was passed over gets the rest of its matches, in order, once it moves again', async () => {
      const { live, queue } = await filled([])
      const client = await wrapped(live, protocol)
      const other = await client.subscribe(queue, { selector: "k = '0'" })
      const released = other.bodies.count(1)
      const slow = await client.subscribe(queue, {
        selector: "k = '1'",
        prefetch: 50,
        handle: ({ ack }) => released.then(ack),
      })
      const messages = numbered(4001, (n) => (n === 4000 ? 0 : 1))
      await live.publish('amqp091', queue, messages)
      expect(await slow.bodies.count(4000)).toEqual(bodiesOf(messages, isOther))
    })
  })

  test('over STOMP, others get their messages although new ones never stop coming', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue()
    const taking = await take(live, 'stomp', queue, { selector: "k = '0'" })
    const channel = await live.channel()
    const flood = setInterval(() => channel.sendToQueue(queue.name, Buffer.from('x'), { headers: { k: '1' } }), 2)
    onTestFinished(() => clearInterval(flood))
    await expect.poll(() => taking.counters.givenBack, { timeout: 60_000 }).toBeGreaterThan(0)
  })

  describe.each(['amqp091', 'amqp10', 'stomp'] as const)('a stream over %s', (protocol) => {
    test('gives the matches in order, and keeps everything', async () => {
      const live = useBroker('rabbitmq')
      const stream = await live.queue({ type: 'stream' })
      const messages = numbered(5000, (n) => n % 10)
      await live.publish('amqp091', stream, messages)
      for (const pushdown of ['auto', 'never'] as const) {
        const taking = await take(live, protocol, stream, { selector: "k = '0'", pushdown })
        expect((await taking.ready).where).toBe(protocol === 'amqp10' && pushdown === 'auto' ? 'broker' : 'client')
        expect(await taking.bodies.count(500)).toEqual(bodiesOf(messages, isWanted))
      }
      expect(await live.drain(stream)).toHaveLength(5000)
    })
  })
})
