import { expect, test } from 'vitest'
import { bodiesOf, describePairs, numbered, pairs, take, useBroker } from './support/index.ts'

const messages = numbered(30, (n) => n % 3)
const wanted = bodiesOf(messages, (kind) => kind === '0')

describePairs(({ broker, protocol }) => {
  test.each(['auto', 'never'] as const)('a topic gives the matches with pushdown %s', async (pushdown) => {
    const live = useBroker(broker)
    const topic = await live.topic()
    const taking = await take(live, protocol, topic, { selector: "k = '0'", pushdown })
    expect((await taking.ready).where).toBe(pushdown === 'auto' && broker !== 'rabbitmq' ? 'broker' : 'client')
    await live.publish('amqp10', topic, messages)
    expect(await taking.bodies.count(10)).toEqual(wanted)
    expect(taking.counters).toMatchObject({ matched: 10, givenBack: 0 })
  })

  test.each([undefined, '', ' \n'])('the selector %j takes everything', async (selector) => {
    const live = useBroker(broker)
    const queue = await live.queue()
    const taking = await take(live, protocol, queue, { selector })
    await live.publish('amqp10', queue, messages)
    expect(await taking.bodies.count(30)).toEqual(bodiesOf(messages))
    expect(await taking.ready).toEqual({ where: 'broker', reason: 'There is no selector' })
  })

  test('a bad selector or option is refused before anything is sent', async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    await expect(take(live, protocol, queue, { selector: 'k != 1' })).rejects.toMatchObject({
      name: 'InvalidSelectorError',
      position: 2,
    })
    await expect(take(live, protocol, queue, { selector: 'k = 1', unmatched: 'drop' })).rejects.toMatchObject({
      code: 'SUBSCRIPTION_OPTION',
    })
  })

  test("pushdown 'require' fails where the client would have to filter", async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    const taking = take(live, protocol, queue, {
      selector: 'JMSXDeliveryCount < a * b',
      pushdown: 'require',
      convertStrings: true,
    })
    await expect(taking).rejects.toMatchObject({ code: 'SUBSCRIPTION_PUSHDOWN' })
  })
})

describePairs(
  ({ broker, protocol }) => {
    const inexact = { selector: "k = '0' AND a * b > 10", convertStrings: true }
    const products = [
      ['0', '2'],
      ['0', '9'],
      ['1', '9'],
    ].map(([k, a], body) => ({ body: `${body}`, properties: { k, a, b: '2' } }))

    test('a queue is filtered by the broker alone, and keeps the rest', async () => {
      const live = useBroker(broker)
      const queue = await live.queue()
      await live.publish('amqp10', queue, messages)
      const taking = await take(live, protocol, queue, { selector: "k = '0'", pushdown: 'require' })
      expect(await taking.ready).toMatchObject({ where: 'broker', pushed: expect.stringContaining("'0'") })
      expect(await taking.bodies.count(10)).toEqual(wanted)
      await taking[Symbol.asyncDispose]()
      expect(await live.drain(queue)).toEqual(bodiesOf(messages, (kind) => kind !== '0'))
    })

    test('what cannot be pushed exactly is narrowed on a topic', async () => {
      const live = useBroker(broker)
      const topic = await live.topic()
      const taking = await take(live, protocol, topic, inexact)
      expect((await taking.ready).where).toBe('both')
      await live.publish('amqp10', topic, products)
      expect(await taking.bodies.count(1)).toEqual(['1'])
    })

    test('and is refused on a queue, with the clause named and nothing taken', async () => {
      const live = useBroker(broker)
      const queue = await live.queue()
      await live.publish('amqp10', queue, products)
      await expect(take(live, protocol, queue, inexact)).rejects.toMatchObject({
        code: 'SUBSCRIPTION_CANNOT_KEEP',
        message: expect.stringMatching(/a \* b > 10.*'discard'/s),
      })
      expect(await live.drain(queue)).toEqual(['0', '1', '2'])
    })
  },
  pairs.filter(({ broker }) => broker !== 'rabbitmq'),
)
