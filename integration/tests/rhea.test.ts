import { withSelectors } from 'jms-selector/rhea'
import rhea from 'rhea'
import { expect, test } from 'vitest'
import {
  bodyOf,
  collector,
  describeBroker,
  describeBrokers,
  expectCounts,
  inOrder,
  numbered,
  recordingLogger,
  rheaEvent,
  rheaOptions,
  useBroker,
  withDeadLetters,
} from './support/index.ts'

const even = { selector: "k = '0'" }
const alternating = (count) => numbered(count, (n) => n % 2)

async function filled(name, count = 10) {
  const live = useBroker(name)
  const queue = await live.queue()
  await live.publish('amqp10', queue, alternating(count))
  return { live, queue, source: queue.amqp10.source, connection: withSelectors(await live.rhea()) }
}

describeBrokers((name) => {
  test('a receiver opened before the connection is filters, and its events reach the container', async () => {
    const { live, queue, source } = await filled(name)
    const container = rhea.create_container()
    const events = collector()
    for (const event of ['receiver_open', 'message', 'receiver_close']) {
      container.on(event, (context) => events.add(context.message ? bodyOf(context) : event))
    }
    container.on('session_open', () => events.add('session_open'))
    const connection = withSelectors(container.connect(rheaOptions(live.details)))
    const receiver = connection.open_receiver({ source, ...even })
    await events.count(7)
    expect(receiver.is_open()).toBe(true)
    receiver.close()
    expect(await events.count(8)).toEqual(['session_open', 'receiver_open', '0', '2', '4', '6', '8', 'receiver_close'])
    connection.close()
    expect(await live.drain(queue)).toEqual(['1', '3', '5', '7', '9'])
  })

  test('manual credit counts matches only', async () => {
    const { connection, source, live, queue } = await filled(name)
    const seen = collector()
    const receiver = connection.open_receiver({ source, ...even, credit_window: 0 }).on('message', seen.add)
    receiver.add_credit(2)
    await seen.count(2)
    await live.publish('amqp10', queue, [])
    expect(seen.items.map(bodyOf)).toEqual(['0', '2'])
    receiver.add_credit(1)
    await seen.count(3)
    await receiver[Symbol.asyncDispose]()
    expect(inOrder(await live.drain(queue))).toEqual(['1', '3', '5', '6', '7', '8', '9'])
  })
})

describeBroker('rabbitmq', () => {
  test('a drain ends only after the last match in the queue', async () => {
    const { connection, source } = await filled('rabbitmq', 6000)
    const seen = collector()
    const selector = "k = '0' AND JMSPriority = 4"
    const receiver = connection.open_receiver({ source, selector, credit_window: 0 }).on('message', seen.add)
    await receiver.ready
    receiver.add_credit(5000)
    receiver.drain_credit()
    await rheaEvent(receiver, 'receiver_drained')
    expect([seen.items.length, receiver.has_credit()]).toEqual([3000, false])
  })

  test('each delivery gets its own outcome, in one tick too, and in place of autoaccept', async () => {
    const live = useBroker('rabbitmq')
    const [queue, dead] = await withDeadLetters(live)
    await live.publish(
      'amqp10',
      queue,
      numbered(4, (n) => (n < 3 ? 0 : 1)),
    )
    const seen = collector()
    const receiver = withSelectors(await live.rhea()).open_receiver({
      source: queue.amqp10.source,
      ...even,
      credit_window: 0,
    })
    receiver.add_credit(3)
    receiver.on('message', (context) => {
      if (bodyOf(context) === '1') context.delivery.release()
      if (bodyOf(context) === '2') context.delivery.reject({ condition: 'app:bad' })
      seen.add(context)
    })
    await seen.count(3)
    await receiver[Symbol.asyncDispose]()
    expect([inOrder(await live.drain(queue)), await live.drain(dead)]).toEqual([['1', '3'], ['2']])
  })

  test('a pre-settled receiver takes its matches only', async () => {
    const { connection, source, live, queue } = await filled('rabbitmq')
    const seen = collector()
    const receiver = connection
      .open_receiver({ source, ...even, snd_settle_mode: 1, autoaccept: false })
      .on('message', seen.add)
    await seen.count(5)
    await receiver[Symbol.asyncDispose]()
    expect(await live.drain(queue)).toEqual(['1', '3', '5', '7', '9'])
  })

  test('closing the receiver leaves no session of ours', async () => {
    const { connection, source } = await filled('rabbitmq')
    const receiver = connection.open_receiver({ source, ...even, maxHold: 100 })
    await expect.poll(() => receiver.counters.givenBack).toBe(5)
    await receiver[Symbol.asyncDispose]()
    await expect.poll(() => Object.keys(connection.local_channel_map)).toHaveLength(1)
  })

  test('between laps, a queue that is not auto-delete has no consumer of ours', async () => {
    const { connection, source, live, queue } = await filled('rabbitmq')
    const receiver = connection.open_receiver({ source, ...even, maxHold: 100 })
    await expect.poll(() => receiver.counters.givenBack, { timeout: 30_000 }).toBe(5)
    await expectCounts(live, queue, { messageCount: 5, consumerCount: 0 })
  })

  test('a refusal that nobody awaits reaches onError, or else the log and the error event', async () => {
    const { connection } = await filled('rabbitmq')
    const refused = { source: '/queues/no-such-queue', ...even }
    const errors = collector()
    const logger = recordingLogger()
    connection.on('error', (error) => errors.add(['event', error.code]))
    await expect(connection.open_receiver({ ...refused, logger }).ready).rejects.toThrow(/not-found/)
    connection.open_receiver({ ...refused, logger, onError: (error) => errors.add(['onError', error.code]) })
    await errors.count(1)
    connection.open_receiver({ ...refused, logger })
    expect(await errors.count(2)).toEqual([
      ['onError', 'SUBSCRIPTION_REFUSED'],
      ['event', 'SUBSCRIPTION_REFUSED'],
    ])
    expect(logger.lines.map(({ level }) => level)).toEqual(['error'])
  })
})

describeBroker('classic', () => {
  test('a browser finds a match behind several pages of others', async () => {
    const live = useBroker('classic')
    const queue = await live.queue()
    await live.publish(
      'amqp10',
      queue,
      numbered(1001, (n) => (n === 1000 ? 0 : 1)),
    )
    const seen = collector()
    withSelectors(await live.rhea())
      .open_receiver({ source: { ...queue.amqp10.source, distribution_mode: 'copy' }, ...even })
      .on('message', seen.add)
    expect((await seen.count(1)).map(bodyOf)).toEqual(['1000'])
  })
})

describeBrokers(
  (name) => {
    test('a browser is narrowed in the client, and removes nothing', async () => {
      const { connection, source, live, queue } = await filled(name)
      const seen = collector()
      const receiver = connection.open_receiver({
        source: { ...source, distribution_mode: 'copy' },
        ...even,
        pushdown: 'never',
      })
      receiver.on('message', seen.add)
      expect((await seen.count(5)).map(bodyOf)).toEqual(['0', '2', '4', '6', '8'])
      await receiver[Symbol.asyncDispose]()
      expect(await live.drain(queue)).toHaveLength(10)
    })

    test('a broker that we do not know is offered the standard filter, and checked', async () => {
      const { connection, source, live, queue } = await filled(name)
      connection.remote.open.properties = { product: 'something else' }
      const seen = collector()
      const receiver = connection.open_receiver({ source, ...even }).on('message', seen.add)
      expect(await receiver.ready).toMatchObject({ where: 'both', pushed: "k = '0'" })
      await seen.count(5)
      await receiver[Symbol.asyncDispose]()
      expect(await live.drain(queue)).toEqual(['1', '3', '5', '7', '9'])
    })
  },
  ['artemis', 'classic'],
)
