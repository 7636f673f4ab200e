// Loaded as a bundle.
import { equal } from 'node:assert/strict'
import { artemis, classic } from '../../../src/brokers/index.ts'
import { toSettings } from '../../../src/consume/options.ts'
import { decide } from '../../../src/consume/plan.ts'
import type { Selector } from '../../../src/evaluate/selector.ts'
import { race } from '../../support/measure.ts'

const REPEATS = 20

/** By broker and protocol: the milliseconds that each text takes to be parsed and planned. */
export function planningTimes(texts: string[]): Record<string, number[]> {
  const results: Record<string, number[]> = {}
  for (const broker of [artemis, classic]) {
    for (const protocol of ['stomp', 'amqp-1.0'] as const) {
      const situation = {
        broker,
        peer: { protocol },
        destination: { protocol, name: 'orders' },
        isPrivate: true,
        obstacleTo: () => undefined,
      }
      const planners = texts.map((selector) => () => {
        for (let repeat = 0; repeat < REPEATS; repeat++) {
          const settings = toSettings({ selector }, protocol === 'stomp')
          equal(typeof decide(settings, settings.selector as Selector, situation).plan.pushed, 'string')
        }
      })
      const label = `${broker.name}, ${protocol === 'stomp' ? 'STOMP' : 'AMQP 1.0'}`
      results[label] = race(planners, { rounds: 5, warmUp: 5 }).map((time) => time / REPEATS / 1e6)
    }
  }
  return results
}
