import { expect, test } from 'vitest'
import { toJms } from './wire.ts'

const delivery = (properties, fields = {}) => ({ properties, fields, content: Buffer.alloc(0) })

test('a message with no header table has the defaults', () => {
  expect(toJms(delivery({}))).toEqual({
    headers: { JMSDeliveryMode: 'NON_PERSISTENT', JMSPriority: 4, JMSTimestamp: 0 },
    properties: { JMSXDeliveryCount: 1 },
  })
})

test('a decimal is a number, and a timestamp is a Date as in rhea', () => {
  const headers = { price: { '!': 'decimal', value: { places: 2, digits: 1999 } }, at: { '!': 'timestamp', value: 5 } }
  expect(toJms(delivery({ headers })).properties).toMatchObject({ price: 19.99, at: new Date(5000) })
})

test("the JMSX properties come from the basic properties and a quorum queue's count", () => {
  const message = delivery(
    { appId: 'billing', userId: 'ann', headers: { 'x-delivery-count': 3 } },
    { redelivered: true },
  )
  expect(toJms(message).properties).toMatchObject({
    JMSXAppID: 'billing',
    JMSXGroupID: 'billing',
    JMSXUserID: 'ann',
    JMSXDeliveryCount: 4,
  })
})
