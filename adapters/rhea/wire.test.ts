import { expect, test } from 'vitest'
import { toJms } from './wire.ts'

test('a message with no sections has the defaults', () => {
  expect(toJms({ body: '' })).toEqual({
    headers: { JMSDeliveryMode: 'NON_PERSISTENT', JMSPriority: 4, JMSTimestamp: 0 },
    properties: { JMSXDeliveryCount: 1 },
  })
})

test('annotations are properties only on RabbitMQ, whose other protocols see them as such', () => {
  const annotations = { 'x-tier': 1, 'x-basic-type': 'order' }
  expect(toJms({ message_annotations: annotations }).properties).toEqual({ JMSXDeliveryCount: 1 })
  expect(toJms({ message_annotations: { ...annotations, 'x-exchange': '', 'x-routing-key': 'q' } })).toMatchObject({
    headers: { JMSType: 'order' },
    properties: { 'x-tier': 1 },
  })
})

test('a property never stands in for a header', () => {
  const { headers, properties } = toJms({
    application_properties: { JMSType: 'posing', JMSXDeliveryCount: null },
    delivery_count: 2,
  })
  expect(headers.JMSType).toBeUndefined()
  expect(properties).toEqual({ JMSXDeliveryCount: 3 })
})
