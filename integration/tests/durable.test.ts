import * as rheaAdapter from 'jms-selector/rhea'
import * as stompAdapter from 'jms-selector/stompjs'
import rhea from 'rhea'
import { expect, test } from 'vitest'
import {
  bodyOf,
  collector,
  describeBroker,
  describePairs,
  pairs,
  recordingLogger,
  rheaEvent,
  uniqueName,
  useBroker,
  useOwnBroker,
  withReceipt,
} from './support/index.ts'

const durableHeaders = {
  artemis: { 'durable-subscription-name': 'mine' },
  classic: { 'activemq.subscriptionName': 'mine' },
  rabbitmq: { durable: 'true', 'auto-delete': 'false' },
}

/** One durable subscription on a new topic, which can be opened by a bare or a wrapped client. */
async function durableOn(live, protocol) {
  const topic = await live.topic()
  const clientId = uniqueName('client')
  const logger = recordingLogger()
  const send = (...values) =>
    live.publish(
      'amqp10',
      topic,
      values.map((n) => ({
        body: `${n}`,
        headers: { JMSDeliveryMode: 'PERSISTENT' },
        properties: { n, tag: n < 5 ? 'a' : 'b' },
      })),
    )

  async function open(selector, { bare = false, ...options } = {}) {
    const bodies = collector()
    const onMessage = (message) => bodies.add(bodyOf(message))
    if (protocol === 'stomp') {
      const client = await live.stomp(
        { connectHeaders: { 'client-id': clientId } },
        bare ? undefined : stompAdapter.withSelectors,
      )
      const headers = {
        ...topic.stomp.subscribeHeaders,
        ...durableHeaders[live.name],
        id: clientId,
        ...(selector && { selector }),
      }
      const subscribe = (more) =>
        client.subscribe(topic.stomp.destination, onMessage, { ...headers, ...more }, { logger, ...options })
      const subscription = bare ? await withReceipt(client, subscribe) : subscribe()
      return { bodies, plan: await subscription?.ready, subscription, client }
    }
    const connection = await live.rhea({ container_id: clientId })
    const source = {
      ...topic.amqp10.source,
      durable: 2,
      expiry_policy: 'never',
      ...(bare && selector && { filter: rhea.filter.selector(selector) }),
    }
    const receiver = (bare ? connection : rheaAdapter.withSelectors(connection)).open_receiver({
      name: 'mine',
      source,
      selector,
      logger,
      ...options,
    })
    receiver.on('message', onMessage)
    return { bodies, plan: await (receiver.ready ?? rheaEvent(receiver, 'receiver_open')), subscription: receiver }
  }
  const register = (...args) => open(...args).then(() => live.disconnect())
  return { topic, open, register, send, logger }
}

describePairs(
  ({ broker, protocol }) => {
    test('the backlog outlives a reconnect, a dispose and a killed broker', async () => {
      const live = await useOwnBroker(broker)
      const { open, register, send } = await durableOn(live, protocol)
      const selector = "tag = 'a' AND JMSPriority > 3"
      await register(selector)
      await send(9, 1)
      const second = await open(selector)
      expect(await second.bodies.count(1)).toEqual(['1'])
      await second.subscription[Symbol.asyncDispose]()
      await live.disconnect()
      await send(8, 2)
      await live.restart()
      // A killed broker may have forgotten the last acknowledgement.
      const { bodies } = await open(selector)
      expect((await bodies.until((all) => all.includes('2'))).filter((body) => body !== '1')).toEqual(['2'])
    })

    test.each(["tag='a'  and tag is not null", ...(broker === 'rabbitmq' ? [] : ['n<5'])])(
      'a subscription made without the wrapper as %j keeps its backlog',
      async (selector) => {
        const { open, register, send } = await durableOn(useBroker(broker), protocol)
        await register(selector, { bare: true })
        await send(1, 9, 2)
        expect(await (await open(selector)).bodies.count(2)).toEqual(['1', '2'])
      },
    )

    test.each([undefined, "tag IN ('a', 'b')"])(
      'after %j, a narrower selector lets nothing else through',
      async (first) => {
        const { open, register, send } = await durableOn(useBroker(broker), protocol)
        await register(first)
        await send(9, 1)
        const { bodies } = await open("tag = 'a'")
        await send(8, 2)
        const got = await bodies.until((all) => all.includes('2'))
        const dropsBacklog = broker === 'classic' || (protocol === 'amqp10' && first !== undefined)
        expect(got).toEqual(dropsBacklog ? ['2'] : ['1', '2'])
      },
    )
  },
  pairs.filter(({ broker, protocol }) => broker !== 'rabbitmq' || protocol === 'stomp'),
)

describePairs(
  ({ broker, protocol }) => {
    test('a new subscription that the broker can run alone is left to it, then and later', async () => {
      const live = useBroker(broker)
      const { open } = await durableOn(live, protocol)
      const { plan } = await open("tag IN ('a')")
      await live.disconnect()
      expect([plan.where, (await open("tag IN ('a')")).plan]).toEqual(['broker', plan])
    })

    test('text that the broker would misread as typed is rewritten', async () => {
      const { open, register, send } = await durableOn(useBroker(broker), protocol)
      await register("NOT tag = 'b'")
      await send(9, 1)
      expect(await (await open("NOT tag = 'b'")).bodies.count(1)).toEqual(['1'])
    })

    test('one that needs the client as well keeps its backlog', async () => {
      const { open, register, send } = await durableOn(useBroker(broker), protocol)
      await register("tag = 'a'", { pushdown: 'never' })
      await send(9, 1)
      expect(await (await open("tag = 'a'", { pushdown: 'never' })).bodies.count(1)).toEqual(['1'])
    })
  },
  pairs.filter(({ broker }) => broker !== 'rabbitmq'),
)

describeBroker('artemis', () => {
  test('over STOMP, a changed selector draws a warning that the first one stays', async () => {
    const { open, register, logger } = await durableOn(useBroker('artemis'), 'stomp')
    await register("tag = 'a'")
    await open("tag = 'b'")
    expect(logger.warnings()).toEqual([expect.stringContaining('first one')])
  })
})

describeBroker('classic', () => {
  test.each(['stomp', 'amqp10'])(
    'over %s, arithmetic waits for the user to say which text the subscription has',
    async (protocol) => {
      const live = useBroker('classic')
      const selector = 'n * 2 < 10'
      const [old, fresh] = [await durableOn(live, protocol), await durableOn(live, protocol)]
      await old.register(selector, { bare: true })
      await old.send(9, 1)
      await expect(old.open(selector)).rejects.toThrow(/durableText/)
      await live.disconnect()
      expect(await (await old.open(selector, { durableText: 'typed' })).bodies.count(1)).toEqual(['1'])

      const { bodies } = await fresh.open(selector, { durableText: 'rewritten' })
      await fresh.send('text', 2)
      expect(await bodies.count(1)).toEqual(['2'])
    },
  )

  test('over STOMP, a second subscription gets what the typed text misses, and goes with the first', async () => {
    const live = useBroker('classic')
    const { open, register, topic } = await durableOn(live, 'stomp')
    const send = (...values) =>
      live.publish(
        'stomp',
        topic,
        values.map((n) => ({ body: n, headers: { JMSDeliveryMode: 'PERSISTENT' }, properties: { n } })),
      )
    await register('n < 5', { bare: true })
    await send('1')
    await register('n < 5', { onError() {} })
    await send('2.5', '7.5', '3')
    const { bodies, subscription, client } = await open('n < 5')
    expect(
      (await bodies.until((all) => all.includes('2.5') && all.includes('3'))).filter((n) => n !== '1').sort(),
    ).toEqual(['2.5', '3'])

    subscription.unsubscribe()
    subscription.unsubscribe(durableHeaders.classic)
    await client.deactivate()
    await send('3.5', '4')
    const again = await open('n < 5')
    await send('4.5', '0')
    expect((await again.bodies.count(2)).sort()).toEqual(['0', '4.5'])
  })
})

describeBroker('rabbitmq', () => {
  test('over STOMP, a deep durable backlog is searched, and UNSUBSCRIBE can delete it', async () => {
    const live = useBroker('rabbitmq')
    const { open, register, send } = await durableOn(live, 'stomp')
    await register(undefined, { bare: true })
    await send(...Array(5000).fill(9), 1)
    const { bodies, subscription, client } = await open("tag = 'a'")
    expect(await bodies.count(1)).toEqual(['1'])
    await withReceipt(client, (receipt) => subscription.unsubscribe({ ...durableHeaders.rabbitmq, ...receipt }))
    const again = await open(undefined, { bare: true })
    await send(2)
    expect(await again.bodies.count(1)).toEqual(['2'])
  })
})
