import { expect, test } from 'vitest'
import { keepingFor } from './keeping.ts'
import { probeSettings } from './queue-facts.ts'

const over = (protocol, version) => ({ protocol, product: 'RabbitMQ', version })
const quorum = { type: 'quorum', arguments: {} }

test.each([
  ['amqp-0-9-1', '3.13.7', { copies: 'all' }],
  ['amqp-0-9-1', '4.2.5', { copies: 'all' }],
  ['amqp-0-9-1', '4.3.0-rc.1', { copies: 'counted' }],
  ['amqp-0-9-1', '4.10.0', { copies: 'counted' }],
  ['amqp-0-9-1', undefined, { copies: 'all' }],
  ['amqp-1.0', '4.2.5', { wayOut: expect.stringContaining('amqplib') }],
  ['amqp-1.0', '5.0.0', { copies: 'counted' }],
  ['stomp', '4.3.0', { wayOut: expect.stringContaining('amqplib') }],
])('a quorum queue over %s on %s', (protocol, version, expected) => {
  expect(keepingFor(over(protocol, version), quorum)).toMatchObject(expected)
})

test('a queue of an unknown type is never lapped', () => {
  for (const facts of [undefined, { type: 'jms', arguments: {} }]) {
    expect(keepingFor(over('amqp-0-9-1', '4.2.5'), facts)).toHaveProperty('cause')
  }
})

test('a queue whose settings cannot be learned is taken to be auto-delete', async () => {
  const facts = await probeSettings(async () => 'ACCESS_REFUSED', 'classic')
  expect(keepingFor(over('amqp-0-9-1', '4.2.5'), facts)).toMatchObject({ anchored: true })
})
