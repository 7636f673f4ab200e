import rhea from 'rhea'
import { expect, test } from 'vitest'
import { describePairs, numbered, take, useBroker } from '../support/index.ts'
import { sendByRhea } from '../support/producers.ts'

const COPY = 'x-jms-selector-copy'
const NAMES = [
  ...['__proto__', 'constructor', 'toString', 'hasOwnProperty', 'p', '!', ''],
  ...['JMSXGroupSeq', 'JMSXGroupID', 'JMSXUserID', 'x-delivery-count', 'x-message-id', 'timestamp_in_ms', COPY],
]
/** Neither `String` nor `Number` can convert it. */
const unconvertible = { toString: 1, valueOf: 1 }
const table = (value) => ({ '!': 'object', value })

/** Reads every kind of name in every way, and is true of none of these messages. */
const readsAll = ['__proto__', 'constructor', 'toString', 'p', 'JMSXGroupSeq', 'JMSXGroupID', 'JMSXDeliveryCount']
  .concat('JMSXUserID', 'JMSMessageID', 'JMSCorrelationID', 'JMSType')
  .map((name) => (/Seq|Count/.test(name) ? `${name} = -7` : `${name} LIKE 'never%'`))
  .concat('p * 2 = -7', 'p = q', "p IN ('never')", 'JMSTimestamp = -7', 'JMSPriority = -7')
  .join(' OR ')

const withEachName = (values) => NAMES.flatMap((name) => values.map((value) => Object.fromEntries([[name, value]])))

function oddFor091(queue, protocol) {
  const values = [
    ...[null, true, 1e300, 'x'.repeat(30_000), Buffer.from([0, 255, 0]), [], [1, ['a'], {}], {}, unconvertible],
    ...[table({ '!': 'decimal' }), table({ '!': 'timestamp', value: unconvertible })],
    // RabbitMQ itself crashes on turning a decimal into AMQP 1.0.
    ...(protocol === 'amqp10' ? [] : [{ '!': 'decimal', value: { places: 255, digits: 1 } }]),
    { '!': 'timestamp', value: 2 ** 53 },
  ]
  const record = { queue, exchange: '', routingKey: queue, lap: 'forged' }
  const forgeries = [null, 5, [], { queue }]
    .concat(
      ['exchange', 'routingKey', 'returns', 'lap', 'cc', 'expiry'].map((key) => ({ ...record, [key]: unconvertible })),
    )
    .map((forged) => ({ headers: { [COPY]: JSON.stringify(forged) } }))
  const expiring = [unconvertible, 'soon', null, 0].map((deadline) => ({
    expiration: '600000',
    headers: { [COPY]: JSON.stringify({ ...record, expiry: { original: '600000', left: '600000', deadline } }) },
  }))
  const all = withEachName(values).map((headers) => ({ headers, expiration: '600000' }))
  return [{}, ...all, ...forgeries, ...expiring]
}

function oddFor10(broker, protocol) {
  const { wrap_symbol, wrap_char, wrap_ulong } = rhea.types
  const values = [null, Buffer.alloc(8, 1), 'x'.repeat(30_000), wrap_symbol('s'), wrap_ulong(Buffer.alloc(8, 255))]
  // A bare client gets none of what is left out here: the broker fails on converting it.
  if (protocol === 'amqp10') values.push(wrap_char(65), Buffer.alloc(8, 255))
  const tables = withEachName(values).filter(
    (table) => !(broker === 'artemis' && protocol === 'stomp' && 'JMSXGroupSeq' in table),
  )
  const ids = [Buffer.alloc(16, 1), Buffer.alloc(0), 7].map((id) => ({ correlation_id: id }))
  return [{}, ...ids, ...[{}, ...tables].map((application_properties) => ({ application_properties }))]
}

async function publishOdd(live, destination, protocol) {
  const messages = oddFor10(live.name, protocol).map((odd) => ({
    ...odd,
    body: rhea.message.data_section(Buffer.from('odd')),
  }))
  await sendByRhea(await live.rhea(), destination.amqp10.target, messages)
  if (live.name !== 'rabbitmq') return messages.length
  const channel = await (await live.amqplib()).createConfirmChannel()
  const more = oddFor091(destination.name, protocol)
  for (const options of more) channel.sendToQueue(destination.name, Buffer.from('odd'), options)
  await channel.waitForConfirms()
  return messages.length + more.length
}

describePairs(({ broker, protocol }) => {
  const types = broker !== 'rabbitmq' ? ['topic'] : protocol === 'amqp091' ? ['classic', 'quorum'] : ['classic']

  test.for(types)('no message on a %s makes a subscription fail, or is taken by mistake', async (type) => {
    const live = useBroker(broker)
    const destination = await (type === 'topic' ? live.topic() : live.queue({ type }))
    const failures: string[] = []
    const taking = await take(live, protocol, destination, {
      selector: `${readsAll} OR k = '0'`,
      pushdown: 'never',
      maxHold: 200,
      logger: { debug() {}, warn() {}, error: ({ err }) => failures.push(String(err)) },
      onError: (error) => failures.push(String(error)),
    })
    const count = await publishOdd(live, destination, protocol)
    await live.publish(
      protocol,
      destination,
      numbered(1, () => 0),
    )
    await expect.poll(() => [...failures, ...taking.bodies.items], { timeout: 30_000 }).toEqual(['0'])
    expect(taking.counters.delivered).toBeGreaterThan(count)
    if (type === 'topic') return

    await taking[Symbol.asyncDispose]()
    const channel = await live.channel()
    await expect
      .poll(async () => (await channel.checkQueue(destination.name)).messageCount, { timeout: 10_000 })
      .toBe(count)
    expect(failures).toEqual([])
  })
})
