import assert from 'node:assert/strict'
import { compile } from 'jms-selector'
import type { Scenario } from '../stage.ts'

export const shirts: Scenario = {
  title: 'A topic of shirts',
  async run(stage) {
    const topic = stage.topic('shirts')
    const polo = compile("shirtType = 'polo'")
    const polos = await stage.consumer('polos', topic, polo)
    const urgent = await stage.consumer('urgent', topic, polo.and('JMSPriority > 8 AND male = true'))

    await stage.send(topic, [
      { body: 'tee/M/9', priority: 9, properties: { shirtType: 'tee', male: true } },
      { body: 'polo/F/9', priority: 9, properties: { shirtType: 'polo', male: false } },
      { body: 'polo/M/8', priority: 8, properties: { shirtType: 'polo', male: true } },
      { body: 'polo/M/9', priority: 9, properties: { shirtType: 'polo', male: true } },
    ])
    await stage.stopAfter(4)

    assert.deepEqual(polos.got, ['polo/F/9', 'polo/M/8', 'polo/M/9'])
    assert.deepEqual(urgent.got, ['polo/M/9'])
  },
}
