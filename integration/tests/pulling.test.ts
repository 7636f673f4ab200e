import { randomUUID } from 'node:crypto'
import { getEventListeners } from 'node:events'
import * as amqplib from 'jms-selector/amqplib'
import * as rhea from 'jms-selector/rhea'
import * as stompjs from 'jms-selector/stompjs'
import { expect, test } from 'vitest'
import {
  bodiesOf,
  bodyOf,
  collector,
  describeBroker,
  describePairs,
  expectCounts,
  inOrder,
  numbered,
  recordingLogger,
  useBroker,
} from './support/index.ts'

/** `receive`, `messages` and `request` of one adapter, on a new wrapped client, taking the tests' destinations. */
async function puller(live, protocol) {
  const { adapter, client, from, to, message, ack, more } = await {
    stomp: async () => ({
      adapter: stompjs,
      client: await live.stomp({}, stompjs.withSelectors),
      from: ({ stomp }) => stomp.destination,
      to: ({ stomp }) => stomp.destination,
      message: (body, id, { stomp }) => ({
        body,
        headers: { ...stomp.sendHeaders, ...(id && { 'correlation-id': id }) },
      }),
      ack: (message) => message.ack(),
      more: ({ stomp }) => ({ headers: stomp.subscribeHeaders }),
    }),
    amqp10: async () => ({
      adapter: rhea,
      client: rhea.withSelectors(await live.rhea()),
      from: ({ amqp10 }) => amqp10.source,
      to: ({ amqp10 }) => amqp10.target,
      message: (body, id) => ({ body, correlation_id: id }),
      ack: (message) => message.delivery.accept(),
    }),
    amqp091: async () => ({
      adapter: amqplib,
      client: amqplib.withSelectors(await live.channel()),
      from: ({ name }) => name,
      to: ({ name }) => name,
      message: (body, id) => ({ content: Buffer.from(body), correlationId: id }),
      ack: (message) => client.ack(message),
    }),
  }[protocol]()
  return {
    ack,
    toJms: adapter.toJms,
    receive: (queue, options) => adapter.receive(client, from(queue), { ...more?.(queue), ...options }),
    messages: (queue, options) => adapter.messages(client, from(queue), { ...more?.(queue), ...options }),
    request: (queue, body, { replyTo, id, ...options }) =>
      adapter.request(client, to(queue), message(body, id, queue), {
        replyTo: from(replyTo),
        ...more?.(replyTo),
        ...options,
      }),
  }
}

/** Collects requests, and answers the ones that it is told to. */
async function responder(live, protocol, { toJms }) {
  const [requests, replyTo] = [await live.queue(), await live.queue()]
  const asked = collector()
  await live.consume(protocol, requests, asked.add)
  const answer = (some) =>
    live.publish(
      protocol,
      replyTo,
      some.map((request) => ({
        body: `re ${bodyOf(request)}`,
        headers: { JMSCorrelationID: toJms(request).headers.JMSCorrelationID },
      })),
    )
  return { requests, replyTo, asked, answer }
}

describePairs(({ broker, protocol }) => {
  const all = numbered(60, (n) => n % 3)
  async function filled(options) {
    const live = useBroker(broker)
    const queue = await live.queue(options)
    await live.publish(protocol, queue, all)
    return { live, queue, client: await puller(live, protocol) }
  }

  test('receive takes one message, and leaves every other', async () => {
    const { live, queue, client } = await filled()
    const got = []
    for (const selector of ["k = '2'", "k = '2'", undefined])
      got.push(bodyOf(await client.receive(queue, { selector })))
    expect(got).toEqual(['2', '5', expect.any(String)])
    expect(inOrder(await live.drain(queue))).toEqual(bodiesOf(all).filter((body) => !got.includes(body)))
  })

  test('an abort rejects with its reason, takes nothing and leaves no listener', async () => {
    const { live, queue, client } = await filled()
    const reason = new Error('enough')
    await expect(client.receive(queue, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason)
    for (const wait of [0, 0, 0, 1, 1, 2, 150]) {
      const signal = AbortSignal.timeout(wait)
      await expect(client.receive(queue, { selector: "k = 'none'", signal })).rejects.toMatchObject({
        name: 'TimeoutError',
      })
      expect(getEventListeners(signal, 'abort')).toEqual([])
    }
    expect(await live.drain(queue)).toHaveLength(60)
  })

  test('messages waits for the loop, and a break returns what was not acknowledged', async () => {
    const { live, queue, client } = await filled()
    const matches = client.messages(queue, { selector: "k = '1'", prefetch: 4 })
    const got = []
    for await (const message of matches) {
      if (got.length === 12) break
      got.push(bodyOf(message))
      client.ack(message)
    }
    expect(got).toEqual(bodiesOf(all, (kind) => kind === '1').slice(0, 12))
    // Artemis limits a STOMP consumer by bytes.
    if (broker !== 'artemis' || protocol !== 'stomp') expect(matches.counters.matched).toBeLessThanOrEqual(13 + 4)
    expect(inOrder(await live.drain(queue))).toEqual(bodiesOf(all).filter((body) => !got.includes(body)))
  })

  test('messages ends at an abort, at a dispose, and when the client closes', async () => {
    const { live, queue, client } = await filled()
    const selector = "k = 'none'"
    const controller = new AbortController()
    const [aborted, disposed, orphaned] = [{ signal: controller.signal }, {}, {}].map((options) =>
      client.messages(queue, { selector, ...options }),
    )
    await Promise.all([aborted.ready, disposed.ready, orphaned.ready])
    const outcomes = Promise.allSettled([aborted.next(), disposed.next()])
    controller.abort('why')
    await disposed[Symbol.asyncDispose]()
    expect(await outcomes).toMatchObject([{ reason: 'why' }, { value: { done: true } }])
    const waiting = [orphaned.next(), client.receive(queue, { selector }).catch(({ code }) => code)]
    await live.disconnect()
    expect(await Promise.all(waiting)).toEqual([{ done: true }, 'SUBSCRIPTION_CLOSED'])
  })

  test('two clients take their own replies from one queue, by our ids or theirs', async () => {
    const live = useBroker(broker)
    const clients = [await puller(live, protocol), await puller(live, protocol)]
    const { requests, replyTo, asked, answer } = await responder(live, protocol, clients[0])
    const bodies = Array.from({ length: 40 }, (_, n) => `${n}`)
    const replies = Promise.all(
      bodies.map((body) =>
        clients[body % 2].request(requests, body, { replyTo, id: (body < 4 && `it's ${body}`) || undefined }),
      ),
    )
    await answer((await asked.count(40)).reverse())
    expect((await replies).map(bodyOf)).toEqual(bodies.map((body) => `re ${body}`))
    await live.disconnect()
    expect(await live.drain(replyTo)).toEqual([])
  })

  test("300 requests with the user's own ids, made together, share a few subscriptions", async () => {
    const live = useBroker(broker)
    const client = await puller(live, protocol)
    const { requests, replyTo, asked, answer } = await responder(live, protocol, client)
    const logger = recordingLogger()
    const ids = Array.from({ length: 300 }, () => randomUUID())
    const replies = Promise.all(ids.map((id) => client.request(requests, id, { replyTo, id, logger })))
    await expect(client.request(requests, 'again', { replyTo, id: ids[0] })).rejects.toThrow(/still waiting/)
    await answer(await asked.count(300))
    expect((await replies).map(bodyOf)).toEqual(ids.map((id) => `re ${id}`))
    expect(logger.lines.filter(({ message }) => message === 'Subscribed')).toHaveLength(4)
  })

  test('a late reply disturbs no other request, and does not stay in the queue', async () => {
    const live = useBroker(broker)
    const client = await puller(live, protocol)
    const { requests, replyTo, asked, answer } = await responder(live, protocol, client)
    const controller = new AbortController()
    const abandoned = client.request(requests, 'first', { replyTo, signal: controller.signal })
    const awaited = client.request(requests, 'second', { replyTo })
    const both = await asked.count(2)
    controller.abort('too slow')
    await expect(abandoned).rejects.toBe('too slow')
    await answer(both)
    expect(bodyOf(await awaited)).toBe('re second')
    await live.disconnect()
    expect(await live.drain(replyTo)).toEqual([])
  })
})

describeBroker('rabbitmq', () => {
  test.each(['amqp091', 'amqp10', 'stomp'] as const)(
    '10,000 requests over %s need one consumer, which then goes',
    async (protocol) => {
      const live = useBroker('rabbitmq')
      const client = await puller(live, protocol)
      const { requests, replyTo, asked, answer } = await responder(live, protocol, client)
      const { signal } = new AbortController()
      const replies = Promise.all(
        Array.from({ length: 10_000 }, (_, n) => client.request(requests, `${n}`, { replyTo, signal })),
      )
      await asked.count(10_000)
      await expectCounts(live, replyTo, { consumerCount: 1 })
      await answer(asked.items)
      expect((await replies).every((reply, n) => bodyOf(reply) === `re ${n}`)).toBe(true)
      await expectCounts(live, replyTo, { consumerCount: 0, messageCount: 0 })
    },
  )

  test.each(['amqp091', 'amqp10', 'stomp'] as const)(
    'over %s, an abort ends messages although nobody is looping',
    async (protocol) => {
      const live = useBroker('rabbitmq')
      const queue = await live.queue()
      const controller = new AbortController()
      await (await puller(live, protocol)).messages(queue, { selector: "k = '1'", signal: controller.signal }).ready
      await expectCounts(live, queue, { consumerCount: 1 })
      controller.abort()
      await expectCounts(live, queue, { consumerCount: 0 })
    },
  )

  test('30 receives from a quorum queue come in order, and lose nothing to its delivery limit', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue({ type: 'quorum', arguments: { 'x-delivery-limit': 2 } })
    const all = numbered(120, (n) => n % 2)
    await live.publish('amqp091', queue, all)
    const client = await puller(live, 'amqp091')
    const got = []
    while (got.length < 30) got.push(bodyOf(await client.receive(queue, { selector: "k = '1'" })))
    expect(got).toEqual(bodiesOf(all, (kind) => kind === '1').slice(0, 30))
    expect(await live.drain(queue)).toHaveLength(90)
  })
})
