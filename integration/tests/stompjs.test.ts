import { Versions } from '@stomp/stompjs'
import { withSelectors } from 'jms-selector/stompjs'
import { expect, test } from 'vitest'
import { WebSocket } from 'ws'
import {
  bodyOf,
  collector,
  describeBroker,
  describeBrokers,
  inOrder,
  numbered,
  recordingLogger,
  uniqueName,
  useBroker,
  withReceipt,
} from './support/index.ts'

const even = { selector: "k = '0'" }
const odd = ['1', '3', '5', '7', '9']

async function filled(name, config = {}) {
  const live = useBroker(name)
  const queue = await live.queue()
  await live.publish(
    'stomp',
    queue,
    numbered(10, (n) => n % 2),
  )
  const client = await live.stomp(typeof config === 'function' ? config(live) : config, withSelectors)
  const seen = collector()
  const subscribe = (headers, options) =>
    client.subscribe(queue.stomp.destination, seen.add, { ...queue.stomp.subscribeHeaders, ...headers }, options)
  const left = () =>
    client
      .deactivate()
      .then(() => live.drain(queue))
      .then(inOrder)
  return { live, queue, client, seen, subscribe, left }
}

describeBrokers((name) => {
  test('ack: auto takes the matches only', async () => {
    const { subscribe, seen, left } = await filled(name)
    subscribe(even)
    await seen.count(5)
    expect(await left()).toEqual(odd)
  })

  test('ack: client covers earlier matches only, by either route', async () => {
    const { subscribe, seen, left, client } = await filled(name)
    const { id } = subscribe({ ...even, ack: 'client' })
    const taken = await seen.count(5)
    taken[1].ack()
    await withReceipt(client, (receipt) => client.ack(taken[3].headers.ack, id, receipt))
    expect(taken[0].headers.subscription).toBe(id)
    expect(await left()).toEqual(inOrder([...odd, '8']))
  })

  test("the user's own receipts still come", async () => {
    const { subscribe, client, seen } = await filled(name)
    let subscription: ReturnType<typeof subscribe>
    await withReceipt(client, (receipt) => {
      subscription = subscribe({ ...even, ...receipt })
    })
    await subscription.ready
    await seen.count(5)
    await withReceipt(client, (receipt) => subscription.unsubscribe(receipt))
    expect(seen.items).toHaveLength(5)
  })

  test('a client that is wrapped once connected still learns its broker', async () => {
    const { live, queue } = await filled(name)
    const client = withSelectors(await live.stomp())
    const seen = collector()
    const { ready } = client.subscribe(queue.stomp.destination, seen.add, { ...queue.stomp.subscribeHeaders, ...even })
    expect((await ready).where).toBe(name === 'rabbitmq' ? 'client' : 'broker')
    expect((await seen.count(5)).map(bodyOf)).toEqual(['0', '2', '4', '6', '8'])
  })

  test('with no selector, the frame is the same as ever', async () => {
    const frames = []
    const { subscribe, seen } = await filled(name, { debug: (line) => line.startsWith('>>> ') && frames.push(line) })
    subscribe({ selector: undefined })
    await seen.count(10)
    expect(frames.slice(1)).toEqual([
      expect.stringMatching(/^>>> SUBSCRIBE\n(subscription-type:\w+\n)?id:sub-0\ndestination:.*\n\n$/),
    ])
  })

  test('a colon, a line break and an apostrophe in a string stay text', async () => {
    const live = useBroker(name)
    const values = ['a:b', 'a\nb', "a'b"]
    for (const version of ['1.2', '1.1']) {
      const queue = await live.queue()
      await live.publish(
        'amqp10',
        queue,
        [...values, 'a'].map((k, body) => ({ body: `${body}`, properties: { k } })),
      )
      const client = await live.stomp({ stompVersions: new Versions([version]) }, withSelectors)
      const seen = collector()
      client.subscribe(queue.stomp.destination, seen.add, {
        ...queue.stomp.subscribeHeaders,
        selector: "k IN ('a:b', 'a\nb',\r\n\t'a''b')",
      })
      expect((await seen.count(3)).map(bodyOf)).toEqual(['0', '1', '2'])
      await client.deactivate()
      expect(await live.drain(queue)).toEqual(['3'])
    }
  })
})

describeBrokers(
  (name) => {
    test('an ack in a transaction counts at its commit, and not after an abort', async () => {
      const { subscribe, seen, left, client } = await filled(name)
      subscribe(
        { ...even, ack: 'client-individual' },
        name === 'classic' ? { pushdown: 'never', unmatched: 'discard' } : {},
      )
      const taken = await seen.count(5)
      const [committed, aborted] = [client.begin(), client.begin()]
      taken[0].ack({ transaction: committed.id })
      taken[1].ack({ transaction: aborted.id })
      aborted.abort()
      committed.commit()
      expect((await left()).filter((body) => body % 2 === 0)).toEqual(['2', '4', '6', '8'])
    })
  },
  ['rabbitmq', 'classic'],
)

describeBroker('rabbitmq', () => {
  test('what is on its way at an unsubscribe does not reach onUnhandledMessage', async () => {
    const live = useBroker('rabbitmq')
    const topic = await live.topic()
    const unhandled = []
    const client = await live.stomp({ onUnhandledMessage: (message) => unhandled.push(message) }, withSelectors)
    const ended = collector()
    const subscription = client.subscribe(
      topic.stomp.destination,
      () => ended.add(subscription[Symbol.asyncDispose]()),
      { ...even, id: 'mine' },
    )
    await subscription.ready
    await live.publish(
      'amqp091',
      topic,
      numbered(500, (n) => n),
    )
    await (await ended.count(1))[0]
    expect(unhandled).toEqual([])
  })

  test('a refusal that nobody awaits reaches onStompError and the log, as do warnings', async () => {
    const live = useBroker('rabbitmq')
    const errors = collector()
    const logger = recordingLogger()
    const client = await live.stomp({ onStompError: errors.add }, (bare) => withSelectors(bare, { logger }))
    client.subscribe('/amq/queue/no-such-queue', () => {}, { selector: 'retry-count > 3' })
    expect(await errors.count(1)).toMatchObject([{ headers: { message: expect.stringContaining('no queue') } }])
    expect(logger.lines).toMatchObject([
      { level: 'warn', message: expect.stringContaining('retry-count') },
      { level: 'error' },
    ])
    expect(client.connected).toBe(true)
  })
})

describeBroker('artemis', () => {
  const inClient = { pushdown: 'never' }

  test('asking for a topic on an address that has a queue does not make its messages ours to discard', async () => {
    const { subscribe, left } = await filled('artemis')
    const { ready } = subscribe({ ...even, 'subscription-type': 'MULTICAST' }, inClient)
    await expect(ready).rejects.toMatchObject({ code: 'SUBSCRIPTION_CANNOT_KEEP' })
    expect(await left()).toHaveLength(10)
  })

  test('a new address that is asked for as a topic is one', async () => {
    const { client, seen } = await filled('artemis')
    const destination = `/topic/${uniqueName('new')}.shirts`
    await client.subscribe(destination, seen.add, { ...even, 'subscription-type': 'MULTICAST' }, inClient).ready
    for (const k of '10') client.publish({ destination, headers: { k }, body: k })
    expect((await seen.count(1)).map(bodyOf)).toEqual(['0'])
  })
})

/** A real broker that calls itself something else. */
const disguised = (sent) => (live) => ({
  debug: (line) => sent.push(line),
  webSocketFactory() {
    const socket = new WebSocket(live.details.stompUrl, ['v12.stomp'])
    const { emit } = socket
    socket.emit = (event, data, ...rest) => {
      const renamed =
        event === 'message' && Buffer.from(Buffer.from(data).toString().replace('server:ActiveMQ', 'server:Other'))
      return emit.call(socket, event, renamed || data, ...rest)
    }
    return socket
  },
})

describeBroker('classic', () => {
  test('a server that we do not know gets no selector header, and the client filters', async () => {
    const sent = []
    const { subscribe, seen } = await filled('classic', disguised(sent))
    expect(await subscribe(even, { unmatched: 'discard' }).ready).toMatchObject({ where: 'client' })
    expect((await seen.count(5)).map(bodyOf)).toEqual(['0', '2', '4', '6', '8'])
    expect(sent.join()).not.toContain('selector:')
  })

  test('by default it fails at the first unmatched message, which stays', async () => {
    const { subscribe, left, seen } = await filled('classic', disguised([]))
    const failures = collector()
    subscribe(even, { onError: failures.add })
    expect(await failures.count(1)).toMatchObject([{ code: 'SUBSCRIPTION_CANNOT_KEEP' }])
    expect(seen.items.map(bodyOf)).toEqual(['0'])
    expect(await left()).toEqual([...'123456789'])
  })

  test("with pushdown 'require' it gets the header, and is checked", async () => {
    const { subscribe, left, seen } = await filled('classic', disguised([]))
    expect(await subscribe(even, { pushdown: 'require' }).ready).toMatchObject({ where: 'both', pushed: "k = '0'" })
    await seen.count(5)
    expect(await left()).toEqual(odd)
  })
})
