import assert from 'node:assert/strict'
import type { Scenario } from '../stage.ts'

export const backlog: Scenario = {
  title: 'A consumer that starts late takes its part of a backlog, and leaves the rest',
  async run(stage) {
    const queue = stage.queue('backlog')
    await stage.send(
      queue,
      [1, 7, 5, 9, 3, 4, 6].map((priority) => ({ body: `p${priority}`, priority })),
    )

    const urgent = await stage.consumer('urgent', queue, 'JMSPriority > 5')
    await stage.stopAfter(3)

    assert.deepEqual(urgent.got, ['p6', 'p7', 'p9'])
    assert.deepEqual(await stage.leftIn(queue), ['p1', 'p3', 'p4', 'p5'])
  },
}
