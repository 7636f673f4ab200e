import { describe, expect, test } from 'vitest'
import { compile } from '../evaluate/selector.ts'
import { artemis, classic, rabbitmq, recognise, unknown } from './index.ts'

const PUSHING = [
  [artemis, 'stomp'],
  [artemis, 'amqp-1.0'],
  [classic, 'stomp'],
  [classic, 'amqp-1.0'],
  [rabbitmq, 'amqp-1.0'],
  [unknown, 'amqp-1.0'],
].map(([broker, protocol]) => ({ broker, protocol, name: broker.name }))

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))

test.each([
  ['stomp', 'ActiveMQ-Artemis/2.40.0 ActiveMQ Artemis Messaging Engine', artemis],
  ['amqp-1.0', 'apache-activemq-artemis', artemis],
  ['stomp', 'ActiveMQ/6.3.3', classic],
  ['amqp-1.0', 'ActiveMQ', classic],
  ['stomp', 'RabbitMQ/4.2.5', rabbitmq],
  ['amqp-0-9-1', 'RabbitMQ', rabbitmq],
  ['amqp-0-9-1', 'ActiveMQ', unknown],
  ['stomp', 'ActiveMQ-Apollo/1.7', unknown],
  ['amqp-1.0', 'qpid', unknown],
  ['stomp', undefined, unknown],
])('over %s, %s is recognised', (protocol, product, broker) => {
  expect(recognise({ protocol, product })).toBe(broker)
})

describe.each(PUSHING)('$name over $protocol', ({ broker, protocol }) => {
  const translate = (text, convertStrings = false) => broker.translate(compile(text, { convertStrings }), protocol)

  test('notation, case and spacing leave no trace in the text', () => {
    expect(translate("((n)>=0x10)\r\n\tand S   like 'a%'").text).toBe(translate("n >= 16.0 AND S LIKE 'a%'").text)
  })

  test.each([
    ['10,000 ORs', times(10_000, (at) => `n${at} = ${at}`).join(' OR ')],
    ['an IN of 100,000', `s IN (${times(100_000, (at) => `'v${at}'`)})`],
    ['a sum of 10,000', `${times(10_000, (at) => `n${at}`).join(' + ')} > 0`],
    ['a pattern of 100,000', `s LIKE '${'%_'.repeat(50_000)}'`],
  ])('%s is left to the client, and the clause beside it is pushed', (_, clause) => {
    const { text, exact } = translate(`(${clause}) AND tag = 'a'`)
    expect(exact).toBe(false)
    expect(text).toMatch(/tag]? (=|IN) \(?'a'/)
    expect(text.length).toBeLessThan(200)
  })

  test('the deepest nesting is cut short', () => {
    const nested = times(250, (at) => `s = 'v${at}' ${at % 2 ? 'AND' : 'OR'} (`).join('')
    const { text = '', exact } = translate(`${nested}s = 'x'${')'.repeat(250)}`)
    expect(exact).toBe(false)
    expect(text.match(/\)*$/)[0].length).toBeLessThan(140)
  })

  test('text that no frame can carry is never pushed', () => {
    expect(translate("s = 'a\0b' OR s = '\ud800'").text).toBeUndefined()
  })
})

test('the reason names each clause that the broker cannot run, as it was typed', () => {
  const selector = compile('a = \'x\' AND "x-tier"\n= 1 AND NOT JMSRedelivered')
  expect(classic.translate(selector, 'amqp-1.0').reason).toBe(
    'ActiveMQ Classic cannot run `"x-tier" = 1`: it cannot select on "x-tier"; nor `JMSRedelivered`: it cannot select on JMSRedelivered',
  )
})

test('the reason spells out control characters', () => {
  const { reason } = classic.translate(compile(`"\x1b[2J" = 'a' AND p = 'a\n\0'`), 'stomp')
  expect(reason).toContain('\\u{1b}[2J')
  expect(reason).not.toMatch(/\p{Cc}/u)
})

test('an OR with a clause that is not pushed is not pushed', () => {
  expect(artemis.translate(compile("a = 'x' OR JMSXDeliveryCount > 1"), 'stomp')).toMatchObject({ exact: false })
  expect(artemis.translate(compile("a = 'x' OR JMSXDeliveryCount > 1"), 'stomp').text).toBeUndefined()
})

test.each([
  [rabbitmq, 'stomp'],
  [rabbitmq, 'amqp-0-9-1'],
  [unknown, 'stomp'],
  [unknown, 'amqp-0-9-1'],
])('nothing is sent where it would be ignored or misread (%#)', (broker, protocol) => {
  expect(broker.translate(compile("a = 'x'"), protocol)).toEqual({ exact: false, reason: expect.any(String) })
})

test('an unknown broker is offered standard text, and never trusted', () => {
  expect(unknown.translate(compile("a = 'x' and n > 5"), 'amqp-1.0')).toMatchObject({
    text: "a = 'x' AND n > 5",
    exact: false,
  })
})

test.each([
  [artemis, 'amqp-1.0', "tag = 'a' AND n > 5", false, 'exact'],
  [artemis, 'amqp-1.0', 'JMSPriority > 5', false, 'withholds'],
  [artemis, 'amqp-1.0', "NOT tag = 'a'", false, 'withholds'],
  [artemis, 'amqp-1.0', "NOT (tag = 'a') AND NOT vip", false, 'exact'],
  [artemis, 'amqp-1.0', 'NOT n > 5', false, 'refused'],
  [artemis, 'amqp-1.0', 'n > 1.5f', false, 'refused'],
  [artemis, 'stomp', 'n > 5.0', true, 'withholds'],
  [classic, 'stomp', 'n > 5.0', true, 'exact'],
  [classic, 'stomp', 'n > 5', true, 'withholds'],
  [classic, 'stomp', 'n > 5', false, 'superset'],
  [classic, 'stomp', 'NOT (n > 5)', false, 'withholds'],
  [classic, 'stomp', 'JMSPriority > 5', true, 'exact'],
  [classic, 'stomp', 'n * 2 > 5', true, 'harmful'],
  [classic, 'stomp', '"a" = 1', true, 'refused'],
])('as typed (%#)', (broker, protocol, text, convertStrings, verdict) => {
  expect(broker.verbatim(compile(text, { convertStrings }), protocol).verdict).toBe(verdict)
})

test.each([
  [artemis, { protocol: 'amqp-1.0', name: 'a', capabilities: ['topic'] }, true],
  [artemis, { protocol: 'amqp-1.0', name: 'a', capabilities: ['topic', 'shared'] }, false],
  [artemis, { protocol: 'amqp-1.0', name: 'a::q', capabilities: ['topic'] }, false],
  [artemis, { protocol: 'amqp-1.0', name: 'a' }, false],
  [artemis, { protocol: 'stomp', name: '/topic/a', headers: { 'subscription-type': 'MULTICAST' } }, false],
  [classic, { protocol: 'stomp', name: '/topic/a' }, true],
  [classic, { protocol: 'stomp', name: '/topic/a,/queue/b' }, false],
  [classic, { protocol: 'stomp', name: '/queue/a', headers: { browser: 'true' } }, true],
  [classic, { protocol: 'amqp-1.0', name: 'topic://a' }, true],
  [classic, { protocol: 'amqp-1.0', name: 'a', capabilities: ['topic'] }, false],
  [rabbitmq, { protocol: 'stomp', name: '/exchange/x/k' }, true],
  [rabbitmq, { protocol: 'stomp', name: '/topic/k', headers: { 'x-queue-name': 'q' } }, false],
  [rabbitmq, { protocol: 'stomp', name: '/topic/k', headers: { durable: 'true' } }, false],
  [rabbitmq, { protocol: 'stomp', name: '/queue/q' }, false],
  [rabbitmq, { protocol: 'amqp-0-9-1', name: '/topic/k' }, false],
  [unknown, { protocol: 'stomp', name: '/topic/k' }, false],
])('a destination is private only when its spelling proves it (%#)', (broker, destination, isPrivate) => {
  expect(broker.isPrivate(destination)).toBe(isPrivate)
})

test.each([
  [artemis, { headers: { 'durable-subscription-name': 'a' } }, true],
  [artemis, { headers: { durable: 'true' } }, false],
  [classic, { headers: { 'activemq.subscriptionName': 'a' } }, true],
  [classic, { durable: true }, true],
  [rabbitmq, { headers: { durable: 'false' } }, false],
])('a durable subscription is known by its spelling (%#)', (broker, destination, isDurable) => {
  expect(broker.isDurable({ protocol: 'stomp', name: '/topic/a', ...destination })).toBe(isDurable)
})
