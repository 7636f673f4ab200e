import { compile } from 'jms-selector'
import { expect, test } from 'vitest'
import { matcher } from '../../src/evaluate/selector.ts'
import { toJms, wireFor } from './wire.ts'

const wireOf = (product) => wireFor({ protocol: 'stomp', product })
const matches = (text, product, headers) =>
  matcher(compile(text, { convertStrings: true }), wireOf(product))({ headers })

test('peers of one kind share a wire, so that generated code is shared too', () => {
  expect(wireOf('RabbitMQ/4.2.5')).toBe(wireOf('RabbitMQ/3.13.0'))
  expect(wireOf('RabbitMQ/4.2.5')).not.toBe(wireOf('ActiveMQ/6.3.3'))
})

test('a server that we do not know gets the plain reading of a frame', () => {
  const headers = { 'message-id': '17', destination: '/a', subscription: 's', timestamp: '5', priority: 'high', n: '1' }
  expect(toJms({ headers })).toEqual({
    headers: { JMSDeliveryMode: 'NON_PERSISTENT', JMSPriority: 4, JMSMessageID: '17', JMSTimestamp: 5 },
    properties: { n: '1', JMSXDeliveryCount: 1 },
  })
})

test('a client that missed the CONNECTED frame still tells seconds from milliseconds', () => {
  expect(matches('JMSTimestamp = 5000', undefined, { 'message-id': 'T_0@@session-x@@1', timestamp: '5' })).toBe(true)
  expect(matches('JMSTimestamp = 5', undefined, { 'message-id': '1,2', timestamp: '5' })).toBe(true)
})

test.each(['destination', 'type', 'priority', 'ack', 'toString', '__proto__'])('%s is no property', (name) => {
  const headers = { destination: '/a', type: 't', priority: '4', ack: '1' }
  expect(matches(`${name} IS NULL`, 'ActiveMQ/6.3.3', headers)).toBe(true)
})

test("a name that is one broker's own is a property on another", () => {
  expect(matches("expires = '1'", 'RabbitMQ/4.2.5', { expires: '1' })).toBe(true)
  expect(matches("expires = '1'", 'ActiveMQ/6.3.3', { expires: '1' })).toBe(false)
})

test.each([
  [false, 'a\\cb\\\\n\\n', 'a:b\\n\n'],
  [true, 'C:\\\new\\:ode\n', 'C:\\new\\code\n'],
  [undefined, 'a\\cb', 'a\\cb'],
])("stompjs's unescaping is made good (escapeHeaderValues: %s)", (escapeHeaderValues, given, meant) => {
  expect(toJms({ headers: { s: given }, escapeHeaderValues }).properties.s).toBe(meant)
})
