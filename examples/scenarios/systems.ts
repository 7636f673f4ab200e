import assert from 'node:assert/strict'
import { selector } from 'jms-selector'
import type { Scenario } from '../stage.ts'

export const systems: Scenario = {
  title: 'Two systems on one queue, and a reply picked by its correlation id',
  async run(stage) {
    const queue = stage.queue('work')
    const requestId = 'request-42'
    const billing = await stage.consumer(
      'billing',
      queue,
      selector`system = 'billing' OR JMSCorrelationID = ${requestId}`,
    )
    const shipping = await stage.consumer('shipping', queue, "system = 'shipping'")

    await stage.send(queue, [
      { body: 'reply-41', correlationId: 'request-41' },
      { body: 'parcel', properties: { system: 'shipping' } },
      { body: 'invoice', properties: { system: 'billing' } },
      { body: 'reply-42', correlationId: requestId },
      { body: 'pallet', properties: { system: 'shipping' } },
    ])
    await stage.stopAfter(4)

    assert.deepEqual(billing.got, ['invoice', 'reply-42'])
    assert.deepEqual(shipping.got, ['pallet', 'parcel'])
    assert.deepEqual(await stage.leftIn(queue), ['reply-41'])
  },
}
