import { describe, onTestFinished, test } from 'vitest'
import { clientsOf } from '../../examples/clients/index.ts'
import { scenarios } from '../../examples/scenarios/index.ts'
import { Stage } from '../../examples/stage.ts'
import { describeBrokers, sharedBroker } from './support/index.ts'

// Each scenario asserts who got what.
describeBrokers((broker) => {
  describe.each(Object.entries(clientsOf[broker]))('through %s', (_, connect) => {
    for (const { title, run } of Object.values(scenarios)) {
      test(title, async ({ expect }) => {
        const stage = new Stage(sharedBroker(broker), connect)
        onTestFinished(() => stage.close())
        await run(stage)
        for (const { selector, plan } of stage.consumers) {
          expect(plan.where).toBe(selector && broker === 'rabbitmq' ? 'client' : 'broker')
        }
      })
    }
  })
})
