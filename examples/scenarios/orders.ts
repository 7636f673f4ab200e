import assert from 'node:assert/strict'
import type { Scenario } from '../stage.ts'

export const orders: Scenario = {
  title: 'One order queue, shared out by cost',
  async run(stage) {
    const queue = stage.queue('orders')
    const small = await stage.consumer('small', queue, 'orderCost <= 100')
    const medium = await stage.consumer('medium', queue, 'orderCost > 100 AND orderCost < 1000')
    const large = await stage.consumer('large', queue, 'orderCost >= 1000')

    const costs = [2500, 100, 100.5, 20, 1000, 999.99]
    await stage.send(
      queue,
      costs.map((orderCost) => ({ body: `$${orderCost}`, properties: { orderCost } })),
    )
    await stage.stopAfter(costs.length)

    assert.deepEqual(small.got, ['$20', '$100'])
    assert.deepEqual(medium.got, ['$100.5', '$999.99'])
    assert.deepEqual(large.got, ['$1000', '$2500'])
    assert.deepEqual(await stage.leftIn(queue), [])
  },
}
