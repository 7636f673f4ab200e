// The tables of docs/brokers.md: one message, from every producer to every consumer, through toJms.
import { Versions } from '@stomp/stompjs'
import { toJms as fromAmqplib } from 'jms-selector/amqplib'
import { toJms as fromRhea } from 'jms-selector/rhea'
import { toJms as fromStomp } from 'jms-selector/stompjs'
import rhea from 'rhea'
import { expect, test } from 'vitest'
import { WebSocket } from 'ws'
import { connectConsumer } from './differential/consumers.ts'
import {
  collector,
  describeBroker,
  describePairs,
  expectCounts,
  pairs,
  protocolsOf,
  useBroker,
  withReceipt,
} from './support/index.ts'
import { sendByRhea } from './support/producers.ts'

const toJms = { stomp: fromStomp, amqp10: fromRhea, amqp091: fromAmqplib }
const TIME = 1_700_000_000_000
const BIG = 2n ** 53n + 1n
const UUID = '00112233-4455-6677-8899-aabbccddeeff'

/** Sends to a new queue, and resolves with what a wrapped client gets, through toJms. */
async function received(live, protocol, send, count = 1) {
  const queue = await live.queue()
  const sent = await send(queue)
  const seen = collector()
  await (await connectConsumer(live, protocol))(queue, { selector: 'absent IS NULL' }, seen.add)
  return { sent, messages: (await seen.count(count)).map((message) => toJms[protocol](message)) }
}

/** Without what a STOMP producer's own frame leaves among the properties. */
const withoutFrame = ({ receipt, destination, ...properties }) => properties

describePairs(({ broker, protocol }) => {
  const producers = protocolsOf[broker]

  test.each(producers)('headers and text from %s', async (by) => {
    const live = useBroker(broker)
    const headers = {
      JMSDeliveryMode: 'PERSISTENT',
      JMSPriority: 7,
      JMSMessageID: 'ID:m1',
      JMSTimestamp: TIME,
      JMSCorrelationID: 'c:1',
      JMSType: 'order',
    }
    const properties = { text: "é😀 it's C:\\new\\code\r\n:x", 'x-tier': 'gold', constructor: 'mine' }
    const {
      messages: [message],
    } = await received(live, protocol, (queue) => live.publish(by, queue, [{ body: 'm', headers, properties }]))

    const expected = { ...headers }
    if (by === 'stomp' && broker !== 'rabbitmq') {
      expected.JMSTimestamp = expect.closeTo(Date.now(), -6)
      expected.JMSMessageID = broker === 'classic' ? expect.stringMatching(/^ID:/) : undefined
    }
    if (broker === 'rabbitmq' && by === 'amqp10' && protocol !== 'amqp10') expected.JMSType = undefined
    expect(message.headers).toEqual(expected)
    expect(by === 'stomp' && protocol !== 'stomp' ? withoutFrame(message.properties) : message.properties).toEqual({
      ...properties,
      JMSXDeliveryCount: 1,
    })
  })

  test.each(producers)('the defaults, for a bare message from %s', async (by) => {
    const live = useBroker(broker)
    const {
      messages: [message],
    } = await received(live, protocol, (queue) => live.publish(by, queue, [{ body: 'm' }]))
    const isStamped = broker !== 'rabbitmq' && (by === 'stomp' || (broker === 'classic' && protocol === 'stomp'))
    expect(message.headers).toEqual({
      JMSDeliveryMode: 'NON_PERSISTENT',
      JMSPriority: 4,
      JMSTimestamp: isStamped ? expect.closeTo(Date.now(), -6) : 0,
      JMSMessageID: isStamped && broker === 'classic' ? expect.stringMatching(/^ID:/) : undefined,
    })
    expect(withoutFrame(message.properties)).toEqual({ JMSXDeliveryCount: 1 })
  })

  test('an id has one spelling for each AMQP type', async () => {
    const live = useBroker(broker)
    const { wrap_ulong, wrap_binary } = rhea.types
    const ids = [
      7,
      wrap_ulong(Buffer.from(BIG.toString(16).padStart(16, '0'), 'hex')),
      rhea.string_to_uuid(UUID),
      wrap_binary(Buffer.from('0123456789abcdef')),
    ]
    const body = rhea.message.data_section(Buffer.from('m'))
    const send = async (queue) =>
      sendByRhea(
        await live.rhea(),
        queue.amqp10.target,
        ids.map((id) => ({ body, message_id: id, correlation_id: id })),
      )
    const { messages } = await received(live, protocol, send, ids.length)
    const spellings = ['7', `${BIG}`, `urn:uuid:${UUID}`, 'ID:AMQP_BINARY:30313233343536373839616263646566']
    const keepsBytes = protocol !== 'stomp' || broker === 'classic'
    const compared = (all) => all.slice(0, keepsBytes ? 4 : 3)
    expect(compared(messages.map(({ headers }) => headers.JMSMessageID))).toEqual(compared(spellings))
    expect(compared(messages.map(({ headers }) => headers.JMSCorrelationID))).toEqual(compared(spellings))
  })

  test('a message group, and a priority above 9', async () => {
    const live = useBroker(broker)
    const message = {
      body: rhea.message.data_section(Buffer.from('m')),
      group_id: 'g',
      group_sequence: 2,
      priority: 100,
    }
    const send = async (queue) => sendByRhea(await live.rhea(), queue.amqp10.target, [message])
    const {
      messages: [{ headers, properties }],
    } = await received(live, protocol, send)
    expect(headers.JMSPriority).toBe(9)
    expect(properties.JMSXGroupID).toBe(broker === 'classic' && protocol === 'stomp' ? undefined : 'g')
    expect(properties.JMSXGroupSeq).toBe(broker === 'artemis' || protocol === 'amqp10' ? 2 : undefined)
  })
})

const EIGHT_TYPES = {
  flag: true,
  byte: { type: 'byte', value: -1 },
  short: { type: 'short', value: 1000 },
  int: { type: 'int', value: 1 },
  long: BIG,
  float: { type: 'float', value: 2.5 },
  double: { type: 'double', value: 0.1 },
  string: 'polo',
}
const VALUES = { flag: true, byte: -1, short: 1000, int: 1, long: BIG, float: 2.5, double: 0.1, string: 'polo' }
const ALL_EIGHT = `flag AND byte = -1 AND short > 999 AND int = 1 AND long = ${BIG} AND float = 2.5f AND double = 0.1 AND string = 'polo'`

// RabbitMQ would put a Java message's encoded body in a text frame, which closes the WebSocket.
const javaPairs = pairs.filter(({ broker, protocol }) => broker !== 'rabbitmq' || protocol !== 'stomp')

describePairs(({ broker, protocol }) => {
  test('all eight property types and the headers, from a Java JMS producer', async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    const headers = { JMSDeliveryMode: 'PERSISTENT', JMSPriority: 7, JMSCorrelationID: 'c1', JMSType: 'order' }
    const [, sent] = await live.publish('jms', queue, [
      { body: 'near', headers, properties: { ...EIGHT_TYPES, long: BIG - 1n } },
      { body: 'match', headers, properties: EIGHT_TYPES },
    ])

    const expected = { ...headers, ...sent }
    if (protocol === 'amqp091')
      Object.assign(expected, { JMSType: undefined, JMSTimestamp: sent.JMSTimestamp - (sent.JMSTimestamp % 1000) })
    const onHeaders = Object.entries(expected)
      .filter(([, value]) => value)
      .map(([name, value]) => `${name} = ${typeof value === 'string' ? `'${value}'` : value}`)
    const seen = collector()
    const subscribe = await connectConsumer(live, protocol)
    const consumer = await subscribe(queue, { selector: [ALL_EIGHT, ...onHeaders].join(' AND ') }, seen.add)
    const [message] = (await seen.count(1)).map((delivered) => toJms[protocol](delivered))

    // Artemis selects on the id, and leaves it out of the frame.
    expect(message.headers).toEqual(
      broker === 'artemis' && protocol === 'stomp' ? { ...expected, JMSMessageID: undefined } : expected,
    )
    const values = Object.entries(VALUES).map(([name, value]) => [name, protocol === 'stomp' ? String(value) : value])
    expect(message.properties).toEqual({ ...Object.fromEntries(values), JMSXDeliveryCount: 1 })
    await consumer.close()
    await live.disconnect()
    expect(await live.drain(queue)).toEqual(['near'])
  })
}, javaPairs)

describePairs(
  ({ broker }) => {
    test('over STOMP 1.1, where stompjs unescapes nothing', async () => {
      const live = useBroker(broker)
      const queue = await live.queue()
      const text = 'a:b\nC:\\new'
      await live.publish('amqp10', queue, [{ body: 'm', headers: { JMSCorrelationID: 'ID:1' }, properties: { text } }])
      const client = await live.stomp({
        stompVersions: new Versions(['1.1']),
        webSocketFactory: () => new WebSocket(live.details.stompUrl, ['v11.stomp']),
      })
      const seen = collector()
      await withReceipt(client, (receipt) =>
        client.subscribe(queue.stomp.destination, seen.add, { ...queue.stomp.subscribeHeaders, ...receipt }),
      )
      const [frame] = await seen.count(1)
      expect(frame.headers.text).not.toBe(text)
      expect(fromStomp(frame)).toMatchObject({ headers: { JMSCorrelationID: 'ID:1' }, properties: { text } })
    })
  },
  pairs.filter(({ protocol }) => protocol === 'stomp'),
)

describeBroker('rabbitmq', () => {
  const typed = { ...EIGHT_TYPES, off: false, 'x-flag': true, huge: 2n ** 63n - 1n, low: -(2n ** 63n) }
  const values = {
    ...VALUES,
    off: false,
    'x-flag': true,
    huge: 2n ** 63n - 1n,
    low: -(2n ** 63n),
    JMSXDeliveryCount: 1,
  }
  const send = (live, by) => (queue) => live.publish(by, queue, [{ body: 'm', properties: typed }])

  test.each([
    ['amqp091', 'amqp10'],
    ['amqp091', 'amqp091'],
    ['amqp10', 'amqp091'],
    ['amqp10', 'amqp10'],
  ])('booleans and longs from %s are exact over %s', async (by, protocol) => {
    const live = useBroker('rabbitmq')
    expect((await received(live, protocol, send(live, by))).messages[0].properties).toEqual(values)
  })

  test('STOMP carries only strings, ints and longs', async () => {
    const live = useBroker('rabbitmq')
    const { messages } = await received(live, 'stomp', send(live, 'amqp091'))
    expect(Object.keys(messages[0].properties).sort()).toEqual([
      'JMSXDeliveryCount',
      'huge',
      'int',
      'long',
      'low',
      'string',
    ])
  })

  test('Web STOMP takes bursts that it has to throttle from a client that sends no heartbeats', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue()
    // Compression would slow the frames down.
    const webSocketFactory = () => new WebSocket(live.details.stompUrl, ['v12.stomp'], { perMessageDeflate: false })
    const client = await live.stomp({ webSocketFactory })
    const { destination } = queue.stomp
    for (let burst = 0; burst < 3; burst++) {
      await withReceipt(client, (headers) => {
        for (let count = 1; count < 10_000; count++) client.publish({ destination })
        client.publish({ destination, headers })
      })
    }
    await expectCounts(live, queue, { messageCount: 30_000 })
  })

  test.each(protocolsOf.rabbitmq)('a second delivery is counted over %s', async (protocol) => {
    const live = useBroker('rabbitmq')
    const { messages } = await received(live, protocol, async (queue) => {
      await live.publish('amqp091', queue, [{ body: 'm' }])
      const channel = await live.channel()
      channel.nack(await channel.get(queue.name))
      await channel.close()
    })
    expect(messages[0].properties.JMSXDeliveryCount).toBe(2)
  })
})
