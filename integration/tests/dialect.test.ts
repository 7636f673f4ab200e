// What the translations in src/brokers rely on, shown with unwrapped clients.
import fc from 'fast-check'
import rhea from 'rhea'
import { describe, expect, test } from 'vitest'
import { artemis, classic, rabbitmq, recognise } from '../../src/brokers/index.ts'
import { compile } from '../../src/evaluate/selector.ts'
import { connectBare, PROTOCOLS } from './differential/bare.ts'
import { arrivals, publishMarkers, withMarker } from './differential/markers.ts'
import * as random from './differential/random.ts'
import {
  bodyOf,
  collector,
  describeBroker,
  describeBrokers,
  describePairs,
  pairs,
  rheaEvent,
  useBroker,
  withReceipt,
} from './support/index.ts'
import { sendByRhea } from './support/producers.ts'

const brokers = { artemis, classic, rabbitmq }
const activemq = pairs.filter(({ broker }) => broker !== 'rabbitmq')
const pushing = [...activemq, { broker: 'rabbitmq', protocol: 'amqp10' }]

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const named = (messages) => Object.entries(messages).map(([body, properties]) => ({ body, properties }))
const translate = (broker, protocol, text, convertStrings = false) =>
  brokers[broker].translate(compile(text, { convertStrings }), PROTOCOLS[protocol])

/** What each text selects. `send` is a list of messages, or a function that sends some. */
async function selected(live, protocol, texts, send) {
  const destination = await (live.name === 'rabbitmq' ? live.queue({ type: 'stream' }) : live.topic())
  const subscribe = await connectBare(live, protocol)
  const subscriptions = []
  for (const text of texts) subscriptions.push(await subscribe(destination, text))
  await (Array.isArray(send) ? live.publish('amqp10', destination, send) : send(destination))
  await publishMarkers(live, destination)
  // Under load, Artemis very rarely gives a bare STOMP subscription a message twice.
  return Promise.all(subscriptions.map(async (bodies) => [...new Set(await arrivals(bodies))]))
}

/** What the broker alone selects for each selector, which must translate exactly. */
function selectedExactly(live, protocol, selectors, send, convertStrings = false) {
  const texts = selectors.map((selector) => {
    const { text, exact, reason } = translate(live.name, protocol, withMarker(selector), convertStrings)
    expect(exact, reason).toBe(true)
    return text
  })
  return selected(live, protocol, texts, send)
}

const sendRaw = (live, messages) => async (destination) =>
  sendByRhea(await live.rhea(), destination.amqp10.target, messages)

describePairs(({ broker, protocol }) => {
  test('the broker is recognised by what it says of itself', async () => {
    const live = useBroker(broker)
    let product = ''
    if (protocol === 'stomp') await live.stomp({ onConnect: (frame) => (product = frame.headers.server) })
    else if (protocol === 'amqp10') product = (await live.rhea()).properties.product
    else product = (await live.amqplib()).connection.serverProperties.product
    expect(recognise({ protocol: PROTOCOLS[protocol], product })).toBe(brokers[broker])
  })
})

describeBrokers((broker) => {
  test('an AMQP source with the distribution mode copy removes nothing only where `browses` says so', async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    await live.publish('amqp10', queue, [{ body: 'm' }])
    const receiver = (await live.rhea()).open_receiver({
      source: { ...queue.amqp10.source, distribution_mode: 'copy' },
    })
    await rheaEvent(receiver, 'message')
    receiver.close()
    await rheaEvent(receiver, 'receiver_close')
    expect(await live.drain(queue)).toEqual(brokers[broker].browses ? ['m'] : [])
  })
})

describePairs(({ broker, protocol }) => {
  test('a string may hold anything that a frame or a dialect treats specially', async () => {
    const strings = [
      'a:b',
      'a\nb',
      'a\r\nb',
      "it's",
      'C:\\new',
      ' x ',
      '',
      '/* */',
      '--',
      'é😀',
      "'PERSISTENT'",
      'JMSPriority',
    ]
    const selectors = strings.map((string) => `s = '${string.replaceAll("'", "''")}'`)
    const messages = strings.map((s, at) => ({ body: `${at}`, properties: { s } }))
    expect(await selectedExactly(useBroker(broker), protocol, selectors, messages)).toEqual(
      strings.map((_, at) => [`${at}`]),
    )
  })

  test('the longest selector that is pushed is accepted', async () => {
    const list = (count) => `s IN (${times(count, (at) => `'é:${at}'`)})`
    const chain = (count) => times(count, (at) => `n = ${at}`).join(' OR ')
    const longest = (make) => {
      let [fits, tooLong] = [1, 20_000]
      while (tooLong - fits > 1) {
        const count = (fits + tooLong) >> 1
        if (translate(broker, protocol, withMarker(make(count))).exact) fits = count
        else tooLong = count
      }
      return fits
    }
    const [values, terms] = [longest(list), longest(chain)]
    expect(Math.min(values, terms)).toBeGreaterThan(40)
    const messages = named({ last: { s: `é:${values - 1}`, n: terms - 1 }, next: { s: `é:${values}`, n: terms } })
    expect(await selectedExactly(useBroker(broker), protocol, [list(values), chain(terms)], messages)).toEqual([
      ['last'],
      ['last'],
    ])
  })

  test('an id that is a number is selected by its text', async () => {
    const live = useBroker(broker)
    const messages = [7, '7', 8].map((id) => ({ body: `${typeof id} ${id}`, message_id: id, correlation_id: id }))
    const selectors = ["JMSCorrelationID = '7'", "JMSMessageID = '7'", "JMSMessageID <> '7'"]
    const sevens = ['number 7', 'string 7']
    expect(await selectedExactly(live, protocol, selectors, sendRaw(live, messages))).toEqual([
      sevens,
      sevens,
      ['number 8'],
    ])
  })

  test('a priority above 9 is 9', async () => {
    const live = useBroker(broker)
    const messages = [8, 9, 100].map((priority) => ({ body: `${priority}`, priority }))
    const selectors = ['JMSPriority = 9', 'JMSPriority > 9']
    expect(await selectedExactly(live, protocol, selectors, sendRaw(live, messages))).toEqual([['100', '9'], []])
  })
}, pushing)

describePairs(({ broker, protocol }) => {
  test('as typed, ordinary selectors give wrong answers, and translated they do not', async () => {
    const live = useBroker(broker)
    const selectors = ['NOT a = 1', 'i * i > 0', 'a <> missing', 'nan > 0', 'zero = 0', "a <> 'x'", '1 < tiny']
    const properties = {
      a: 2,
      i: { type: 'int', value: 65536 },
      nan: { type: 'double', value: NaN },
      zero: { type: 'double', value: -0 },
      tiny: { type: 'byte', value: 5 },
    }
    const messages = [{ body: 'm', properties }]
    const right = selectors.map((text) => (/^(NOT|i|zero|1)/.test(text) ? ['m'] : []))
    expect(await selectedExactly(live, protocol, selectors, messages)).toEqual(right)
    const asTyped = await selected(
      live,
      protocol,
      selectors.map((text) => withMarker(text)),
      messages,
    )
    expect(asTyped).toEqual(right.map((bodies) => (bodies.length ? [] : ['m'])))
  })

  test('the deepest selector that is pushed is accepted', async () => {
    const nested = `${times(127, (at) => (at % 2 ? 'a IS NULL AND (' : 'a IS NOT NULL OR ('))
      .slice(1)
      .join('')}n = 1${')'.repeat(126)}`
    const sum = `${'-('.repeat(45)}n * m${')'.repeat(45)} = -2`
    const messages = named({ yes: { n: 1, m: 2 }, no: { n: 2, m: 2 } })
    expect(await selectedExactly(useBroker(broker), protocol, [nested, sum], messages)).toEqual([['yes'], ['yes']])
  })

  test('arithmetic on longs is exact, and does not wrap', async () => {
    const start = 1_700_000_000_000_000_000n
    const messages = named({
      near: { start, end: start + 1n },
      far: { start, end: start + 2n },
      never: { start: -start, end: 2n ** 63n - 1n },
    })
    const selectors = ['end - start > 1', `end - 1 = ${start}`]
    expect(await selectedExactly(useBroker(broker), protocol, selectors, messages)).toEqual([
      ['far', 'never'],
      ['near'],
    ])
  })

  test('a UUID id and a message group are selected by their JMS spelling', async () => {
    const live = useBroker(broker)
    const uuid = '00112233-4455-6677-8899-aabbccddeeff'
    const id = rhea.string_to_uuid(uuid)
    const messages = [{ body: 'yes', message_id: id, correlation_id: id, group_id: 'g' }, { body: 'no' }]
    const selectors = [
      `JMSMessageID = 'urn:uuid:${uuid}'`,
      `JMSCorrelationID = 'urn:uuid:${uuid}'`,
      "JMSXGroupID = 'g'",
    ]
    expect(await selectedExactly(live, protocol, selectors, sendRaw(live, messages))).toEqual(
      selectors.map(() => ['yes']),
    )
  })

  test('a pattern with many wildcards does not hang the broker', async () => {
    const selectors = [`s LIKE '${'%a'.repeat(30)}%b'`, "s LIKE '%a%a%a%b'"]
    const texts = selectors.map((selector) => translate(broker, protocol, withMarker(selector)).text)
    const messages = named({ no: { s: 'a'.repeat(5000) }, yes: { s: `${'a'.repeat(5000)}b` } })
    expect(await selected(useBroker(broker), protocol, texts, messages)).toEqual([['yes'], ['yes']])
  })

  test("'PERSISTENT' is an ordinary string on a queue too", async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    await live.publish('amqp10', queue, named({ yes: { mode: 'PERSISTENT' }, no: { mode: 'DURABLE' } }))
    await publishMarkers(live, queue)
    const { text } = translate(broker, protocol, withMarker("mode = 'PERSISTENT'"))
    expect(await arrivals(await (await connectBare(live, protocol))(queue, text))).toEqual(['yes'])
  })

  test('the verdict on text as typed holds on the broker', async () => {
    const live = useBroker(broker)
    const cases = fc.sample(random.wellTypedSelector, { seed: 1, numRuns: 300 }).map(({ text, convertStrings }) => {
      const selector = compile(withMarker(text), { convertStrings })
      return { selector, ...brokers[broker].verbatim(selector, PROTOCOLS[protocol]) }
    })

    const refused = cases.filter(({ verdict }) => verdict === 'refused').slice(0, 10)
    expect(refused).toHaveLength(10)
    for (const { selector } of refused) {
      // Artemis ends a STOMP connection over it.
      const subscribe = await connectBare(live, protocol)
      await expect(subscribe(await live.topic(), selector.text), selector.text).rejects.toThrow()
    }

    const typed = [5, 2.5, 100, null].flatMap((cost) =>
      ['red', 'a_b', null].flatMap((color) => [true, false, null].map((vip) => ({ cost, color, vip }))),
    )
    const asText = typed.map((each) =>
      Object.fromEntries(Object.entries(each).map(([name, value]) => [name, value?.toString()])),
    )
    const messages = [...typed, ...asText].map((properties, at) => ({ body: `${at}`, properties }))
    const runs = cases.filter(({ verdict, rest }) => verdict === 'exact' || verdict === 'superset' || rest)
    const texts = runs.flatMap(({ selector, rest = 'FALSE' }) => [selector.text, `${rest} OR marker = 'end'`])
    const results = await selected(live, protocol, texts, messages)

    expect(runs.length).toBeGreaterThan(20)
    const headers = { JMSPriority: 4, JMSDeliveryMode: 'NON_PERSISTENT' }
    for (const [at, { selector, verdict }] of runs.entries()) {
      // Without convertStrings, text is not of the type that the selector uses it as.
      const judged = selector.convertStrings ? messages : messages.slice(0, typed.length)
      const matches = judged.filter(({ properties }) => selector.matches({ headers, properties }))
      const got = results
        .slice(2 * at, 2 * at + 2)
        .flat()
        .map((body) => messages[body])
      const relevant = got.filter((message) => (verdict === 'exact' ? judged : matches).includes(message))
      expect(relevant.map(({ body }) => body).sort(), selector.text).toEqual(matches.map(({ body }) => body).sort())
    }
  })
}, activemq)

describeBroker('classic', () => {
  const hostile = [
    ['n * 2 = 10', 'abc'],
    ['n - m = 10', 'abc'],
    ['-n < 0', rhea.types.wrap_byte(-5)],
    ["n = 'true'", true],
  ]

  test.each(hostile)('%s fails the sender as typed when n is %j', async (text, n) => {
    const live = useBroker('classic')
    const send = sendRaw(live, [{ body: 'm', application_properties: { n, m: 1 } }])
    await expect(selected(live, 'stomp', [withMarker(text)], send)).rejects.toThrow(/rejected/)
  })

  describe.each(['stomp', 'amqp10'])('over %s', (protocol) => {
    test.each([false, true])('no translation fails the sender (convertStrings: %s)', async (convertStrings) => {
      const live = useBroker('classic')
      const selectors = [
        ...hostile.map(([text]) => text),
        'n > 5',
        'n = m',
        'm <> n',
        'n < m',
        'm / n > 1',
        'NOT n BETWEEN 1 AND 2',
      ]
      const texts = selectors.map((text) => translate('classic', protocol, withMarker(text), convertStrings).text)
      const { wrap_char, wrap_float, wrap_double, wrap_uuid } = rhea.types
      const values = [
        ...hostile.map(([, n]) => n),
        wrap_char(53),
        wrap_float(1),
        wrap_double(1),
        new Date(),
        Buffer.from('5'),
        wrap_uuid(Buffer.alloc(16)),
        '5',
      ]
      const messages = values.flatMap((n) => values.map((m) => ({ body: 'm', application_properties: { n, m } })))
      // Each send is accepted, and every subscriber reaches the markers.
      expect(await selected(live, protocol, texts, sendRaw(live, messages))).toHaveLength(texts.length)
    })
  })

  test("a Java producer's list fails its send under `>` as typed, and under no translation", async () => {
    const live = useBroker('classic')
    const send = (topic) =>
      live.publish('jms', topic, [{ body: 'm', properties: { n: { type: 'list', value: '1' }, m: 1 } }])
    const selectors = ['n > 5', 'n = 0', 'n * m > 1', 'n = m', 'm = n']
    expect(await selectedExactly(live, 'amqp10', selectors, send)).toEqual(selectors.map(() => []))
    await expect(selected(live, 'amqp10', [withMarker('n > 5')], send)).rejects.toThrow(/Comparable/)
  })

  test("its cache of selectors makes one client's text convert for another, but never ours", async () => {
    const live = useBroker('classic')
    const selector = withMarker(`n > ${Date.now()}.5`)
    const messages = named({ text: { n: '1e15' } })
    const ours = (protocol, convertStrings) => translate('classic', protocol, selector, convertStrings).text
    await selected(live, 'stomp', [ours('stomp', true)], messages)
    expect(await selected(live, 'amqp10', [ours('amqp10', true), ours('amqp10', false), selector], messages)).toEqual([
      ['text'],
      [],
      [],
    ])
    await selected(live, 'stomp', [selector], messages)
    expect(await selected(live, 'amqp10', [ours('amqp10', false), selector], messages)).toEqual([[], ['text']])
  })

  test('an unset JMSXGroupSeq is NULL', async () => {
    const live = useBroker('classic')
    const send = sendRaw(live, [{ body: 'set', group_sequence: 2 }, { body: 'unset' }])
    const selectors = ['JMSXGroupSeq < 3', 'JMSXGroupSeq IS NULL', 'JMSXDeliveryCount = 1']
    expect(await selectedExactly(live, 'amqp10', selectors, send)).toEqual([['set'], ['unset'], ['set', 'unset']])
  })
})

describeBroker('artemis', () => {
  test.each(['stomp', 'amqp10'])('on a topic over %s, the JMS name of a header selects nothing', async (protocol) => {
    const texts = ['JMSPriority = 4', 'AMQPriority = 4', 'JMSXDeliveryCount = 1'].map((text) => withMarker(text))
    expect(await selected(useBroker('artemis'), protocol, texts, [{ body: 'm' }])).toEqual([[], ['m'], []])
  })

  test("its arithmetic cannot read '1e3', so arithmetic on two texts is not exact", async () => {
    const typed = `convert_string_expressions:${withMarker('a * 1.0 * b > 5')}`
    const { text, exact } = translate('artemis', 'stomp', withMarker('a * b > 5'), true)
    const messages = named({ exponent: { a: '1e3', b: '1' }, plain: { a: '2.5', b: '3' }, small: { a: '1', b: '1' } })
    expect(exact).toBe(false)
    expect(await selected(useBroker('artemis'), 'stomp', [typed, text], messages)).toEqual([
      ['plain'],
      ['exponent', 'plain'],
    ])
  })

  test('the differences that the docs list', async () => {
    const live = useBroker('artemis')
    const { wrap_symbol } = rhea.types
    const messages = [
      { body: 'bytes', application_properties: { n: Buffer.from('x'), s: 'a' } },
      { body: 'symbol', application_properties: { s: wrap_symbol('a') } },
      { body: 'space', application_properties: { n: ' 10' }, message_id: 'm1' },
    ]
    const selectors = ["n > 5 OR s = 'a'", "JMSMessageID = 'ID:m1'"]
    expect(await selectedExactly(live, 'amqp10', selectors, sendRaw(live, messages), true)).toEqual([
      ['space'],
      ['space'],
    ])
  })

  test('over STOMP, no-local cannot go with converting', async () => {
    const live = useBroker('artemis')
    const topic = await live.topic()
    topic.stomp.subscribeHeaders['no-local'] = 'true'
    const destination = { protocol: 'stomp', name: topic.name, headers: topic.stomp.subscribeHeaders }
    const [plain, converting] = ["s = 'a'", 'n > 1'].map((text) => translate('artemis', 'stomp', text, true).text)
    const subscribe = await connectBare(live, 'stomp')
    expect(artemis.obstacleTo(destination, plain)).toBeUndefined()
    await subscribe(topic, plain)
    expect(artemis.obstacleTo(destination, converting)).toMatch(/no-local/)
    await expect(subscribe(topic, converting)).rejects.toThrow()
  })

  test('over AMQP, no-local covers every branch of an OR', async () => {
    const live = useBroker('artemis')
    const topic = await live.topic()
    const connection = await live.rhea()
    const { text } = translate('artemis', 'amqp10', 'n > 1 OR marker IS NOT NULL', true)
    const filter = { ...rhea.filter.selector(text), 'no-local': rhea.types.wrap_described([], 0x468c00000003) }
    const receiver = connection.open_receiver({ source: { ...topic.amqp10.source, filter } })
    const bodies = collector()
    await rheaEvent(
      receiver.on('message', (context) => bodies.add(bodyOf(context))),
      'receiver_open',
    )
    await sendByRhea(connection, topic.amqp10.target, [{ body: 'own', application_properties: { n: 2 } }])
    await live.publish('amqp10', topic, named({ other: { n: 2 } }))
    await publishMarkers(live, topic)
    expect(await arrivals(bodies)).toEqual(['other'])
  })

  describe('an address::queue', () => {
    const text = withMarker("s = 'a'")
    const qualified = ({ name, stomp, amqp10 }, queue, capability = amqp10.source.capabilities[0]) => ({
      stomp: { ...stomp, destination: `${name}::${queue}` },
      amqp10: { source: { address: `${name}::${queue}`, capabilities: [capability] } },
    })
    const obstacle = (protocol, { stomp, amqp10 }) => {
      const asked = protocol === 'stomp' ? { headers: stomp.subscribeHeaders } : amqp10.source
      return artemis.obstacleTo({ protocol: PROTOCOLS[protocol], name: stomp.destination, ...asked }, text)
    }
    async function through(live, protocol, destination, source) {
      const bodies = await (await connectBare(live, protocol))(source, text)
      await live.publish('amqp10', destination, named({ a: { s: 'a' }, b: { s: 'b' } }))
      await publishMarkers(live, destination)
      return arrivals(bodies)
    }
    async function leftIn(live, topic, source) {
      await live.disconnect()
      const bodies = collector()
      await live.consume('amqp10', source, (message) => bodies.add(bodyOf(message)))
      await publishMarkers(live, topic)
      return arrivals(bodies)
    }

    test.each(['stomp', 'amqp10'])('is filtered over %s when it is asked for as a queue', async (protocol) => {
      const live = useBroker('artemis')
      const queue = await live.queue()
      expect(obstacle(protocol, qualified(queue, queue.name))).toBeUndefined()
      expect(await through(live, protocol, queue, qualified(queue, queue.name))).toEqual(['a'])
    })

    test('that is multicast ignores a STOMP selector', async () => {
      const live = useBroker('artemis')
      const topic = await live.topic()
      const source = qualified(topic, `${topic.name}-q`)
      await live.consume('amqp10', source, () => {})
      await live.disconnect()
      expect(obstacle('stomp', source)).toMatch(/ignores/)
      expect(await through(live, 'stomp', topic, source)).toEqual(['a', 'b'])
    })

    test('that is multicast and new keeps an AMQP selector, and so drops what others want', async () => {
      const live = useBroker('artemis')
      const topic = await live.topic()
      const name = `${topic.name}-q`
      expect(obstacle('amqp10', qualified(topic, name))).toMatch(/for good/)
      expect(await through(live, 'amqp10', topic, qualified(topic, name))).toEqual(['a'])
      expect(await leftIn(live, topic, qualified(topic, name, 'queue'))).toEqual([])
    })

    test('that is multicast and exists keeps what is unmatched, when it is asked for as a queue', async () => {
      const live = useBroker('artemis')
      const topic = await live.topic()
      const name = `${topic.name}-q`
      await live.consume('amqp10', qualified(topic, name), () => {})
      await live.disconnect()
      expect(await through(live, 'amqp10', topic, qualified(topic, name, 'queue'))).toEqual(['a'])
      expect(await leftIn(live, topic, qualified(topic, name, 'queue'))).toEqual(['b'])
    })
  })

  test('over STOMP, a subscription that asks for a topic can consume a queue', async () => {
    const live = useBroker('artemis')
    const queue = await live.queue()
    await live.publish('amqp10', queue, [{ body: 'queued' }])
    const client = await live.stomp()
    const seen = collector()
    await withReceipt(client, (receipt) =>
      client.subscribe(queue.name, seen.add, { 'subscription-type': 'MULTICAST', ...receipt }),
    )
    await live.publish('amqp10', queue, [{ body: 'later' }])
    expect((await seen.count(2)).map(bodyOf)).toEqual(['queued', 'later'])
  })
})

describeBroker('rabbitmq', () => {
  test('a queue that is not a stream echoes the SQL filter and delivers everything', async () => {
    const live = useBroker('rabbitmq')
    const queue = await live.queue()
    await live.publish('amqp10', queue, [{ body: 'm' }])
    expect(await (await (await connectBare(live, 'amqp10'))(queue, 'FALSE')).count(1)).toEqual(['m'])
  })

  test('it ignores a JMS selector over STOMP and AMQP 1.0', async () => {
    const live = useBroker('rabbitmq')
    const [one, other] = [await live.queue(), await live.queue({ type: 'stream' })]
    for (const queue of [one, other]) await live.publish('amqp10', queue, [{ body: 'm' }])
    expect(await (await (await connectBare(live, 'stomp'))(one, 'FALSE')).count(1)).toEqual(['m'])
    const filter = { ...other.amqp10.source.filter, ...rhea.filter.selector('FALSE') }
    const receiver = (await live.rhea()).open_receiver({ source: { ...other.amqp10.source, filter } })
    expect(bodyOf(await rheaEvent(receiver, 'message'))).toBe('m')
  })

  test("a stream's filter misses line breaks under LIKE, and the x- headers and type of 0-9-1", async () => {
    const live = useBroker('rabbitmq')
    const texts = ["[s] LIKE 'a_b'", '[x-tier] = 1', "p.subject = 't'", "[s] LIKE 'a%b'"].map((text) =>
      withMarker(text),
    )
    const message = { body: 'm', headers: { JMSType: 't' }, properties: { s: 'a\nb', 'x-tier': 1 } }
    expect(await selected(live, 'amqp10', texts, (stream) => live.publish('amqp091', stream, [message]))).toEqual([
      [],
      [],
      [],
      ['m'],
    ])
  })
})
