import { expect, test } from 'vitest'
import { bodyOf, collector, describeBroker, describeBrokers, describePairs, protocolsOf, useBroker } from './index.ts'

const numbered = (count) => Array.from({ length: count }, (_, index) => ({ body: `é${index}` }))
const bodies = (messages) => messages.map(({ body }) => body)

describePairs(({ broker, protocol }) => {
  test.for([
    ['queue', 1],
    ['topic', 2],
  ])('a %s gives each message, by any producer, to %i of two consumers', async ([kind, copies]) => {
    const live = useBroker(broker)
    const destination = await live[kind]()
    const seen = collector()
    await live.consume(protocol, destination, seen.add)
    await live.consume(protocol, destination, seen.add)

    for (const by of protocolsOf[broker]) await live.publish(by, destination, [{ body: by }])

    const expected = protocolsOf[broker].flatMap((by) => Array(copies).fill(by))
    expect((await seen.count(expected.length)).map(bodyOf).sort()).toEqual(expected.sort())
  })

  test('drain takes a backlog longer than any window, and leaves nothing', async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    await live.publish(protocol, queue, numbered(2500))
    expect(await live.drain(queue)).toEqual(bodies(numbered(2500)))
    expect(await live.drain(queue)).toEqual([])
  })
})

describeBrokers((broker) => {
  const message = {
    body: 'a=b&c\né',
    headers: { JMSPriority: 7, JMSCorrelationID: 'c-1', JMSType: 'order', JMSDeliveryMode: 'PERSISTENT' },
    properties: {
      aBoolean: true,
      aByte: { type: 'byte', value: -5 },
      aShort: { type: 'short', value: 300 },
      anInt: 70_000,
      aLong: 2n ** 62n + 1n,
      aFloat: { type: 'float', value: 0.1 },
      aDouble: 0.1,
      aString: "it's",
    },
  }

  test.for(['jms', ...protocolsOf[broker].filter((by) => by !== 'stomp')])(
    '%s sends the headers and all eight property types',
    async (by) => {
      const live = useBroker(broker)
      const queue = await live.queue()
      const seen = collector()
      await live.consume('amqp10', queue, seen.add)

      const sent = await live.publish(by, queue, [message])

      const [received] = await seen.count(1)
      const { aLong, aBoolean, ...properties } = received.application_properties
      expect(bodyOf(received)).toBe(message.body)
      expect(received).toMatchObject({ priority: 7, correlation_id: 'c-1', durable: true })
      expect(received.subject ?? received.message_annotations['x-basic-type']).toBe('order')
      expect(properties).toMatchObject({
        aByte: -5,
        aShort: 300,
        anInt: 70_000,
        aFloat: Math.fround(0.1),
        aDouble: 0.1,
        aString: "it's",
      })
      expect([aLong.readBigInt64BE(), Number(aBoolean)]).toEqual([2n ** 62n + 1n, 1])
      if (by === 'jms')
        expect(sent).toEqual([{ JMSMessageID: received.message_id, JMSTimestamp: +received.creation_time }])
    },
  )
})

describeBroker('rabbitmq', (broker) => {
  test.for(
    protocolsOf[broker].flatMap((by) => [
      ['quorum', by],
      ['stream', by],
    ]),
  )('a %s queue is read from its start over %s', async ([type, protocol]) => {
    const live = useBroker(broker)
    const queue = await live.queue({ type })
    await live.publish(protocol, queue, numbered(3))
    const seen = collector()
    await live.consume(protocol, queue, seen.add)
    expect((await seen.count(3)).map(bodyOf)).toEqual(bodies(numbered(3)))
    await live.disconnect()
    expect(await live.drain(queue)).toEqual(type === 'stream' ? bodies(numbered(3)) : [])
  })
})
