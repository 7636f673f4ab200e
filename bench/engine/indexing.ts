import { deepStrictEqual } from 'node:assert'
import type { JmsMessage, Selector } from '../../src/index.ts'
import { type Engine, loadEngine } from '../support/built.ts'
import { liveHeap, race } from '../support/measure.ts'
import { duration, figure, type Section, table, times } from '../support/report.ts'
import { dice, loadWorkload } from './workload.ts'

interface Subscriptions {
  selectors: string[]
  messages: JmsMessage[]
}

/** Enough to last some seconds, which is how long others' use of a shared cache takes to change. */
const ROUNDS = 200

function scan(selectors: Selector[], message: JmsMessage): number[] {
  const found = []
  for (let at = 0; at < selectors.length; at++) if ((selectors[at] as Selector).matches(message)) found.push(at)
  return found
}

function measure({ compile, SelectorIndex }: Engine, label: string, { selectors, messages }: Subscriptions) {
  const compiled = selectors.map((text) => compile(text))
  const index = new SelectorIndex<number>()
  for (const [at, text] of selectors.entries()) index.add(text, at)
  const sample = messages.slice(0, Math.ceil(1e6 / selectors.length))
  for (const message of sample) deepStrictEqual(index.match(message), scan(compiled, message))

  const looked = messages.slice(0, index.match(messages[0] as JmsMessage).length > 100 ? sample.length : undefined)
  let matches = 0
  const [lookUp = 0, scanned = 0] = race(
    [
      () => {
        matches = looked.reduce((sum, message) => sum + index.match(message).length, 0)
      },
      () => sample.reduce((sum, message) => sum + scan(compiled, message).length, 0),
    ],
    { rounds: ROUNDS },
  )
  const churn = selectors.slice(0, 1000)
  const [addAndRemove = 0] = race([() => churn.map((text) => index.add(text, -1)).map((remove) => remove())])
  const [each, eachScanned] = [lookUp / looked.length, scanned / sample.length]
  const timings = [
    duration(each),
    duration(eachScanned),
    times(eachScanned / each),
    duration(addAndRemove / churn.length),
  ]
  return [label, matches / looked.length, ...timings]
}

/** Alerts on a reading: `share` of the thresholds lie among the values that readings take. */
function thresholds(count: number, share: number): Subscriptions {
  const roll = dice(2)
  const limit = (): number => roll(1e6 / share)
  return {
    selectors: Array.from({ length: count }, (_, at) => (at % 2 ? `level > ${limit()}` : `level <= ${1e6 - limit()}`)),
    messages: Array.from({ length: 4096 }, () => ({ headers: {}, properties: { level: roll(1e6) } })),
  }
}

function leak({ SelectorIndex }: Engine, selectors: string[]): number {
  const index = new SelectorIndex<number>()
  for (const text of selectors) index.add(text, 0)
  const churn = (from: number, to: number): void => {
    for (let at = from; at < to; at++) {
      index.add(at % 4 ? `JMSCorrelationID = 'r${at}'` : `route LIKE '${at}/%' OR delay > ${at} OR n${at} = 1`, at)()
    }
  }
  churn(0, 10_000)
  const before = liveHeap()
  churn(10_000, 1_010_000)
  const growth = liveHeap() - before
  deepStrictEqual(index.size, selectors.length)
  return growth
}

export const run: Section = async (context) => {
  const engine = await loadEngine()
  const { subscriptionsWorkload } = await loadWorkload(context)
  const rows = [
    ...[1, 100, 10_000, 100_000].map((count) => measure(engine, figure(count), subscriptionsWorkload(count))),
    measure(engine, '100,000, 1% unindexable', subscriptionsWorkload(100_000, 1, { unindexable: 0.01 })),
    measure(engine, '100,000 one-sided ranges, few match', thresholds(100_000, 0.0001)),
    measure(engine, '100,000 one-sided ranges, half match', thresholds(100_000, 1)),
  ]
  const growth = leak(engine, subscriptionsWorkload(1000).selectors)
  return {
    markdown: `Goals: 200x a scan at 10,000 selectors and 1,000x at 100,000; adding and removing cost no more as it grows.

${table(['Selectors', 'Matches per message', 'Index', 'Scan', 'Speed-up', 'Add and remove'], rows)}

A million adds and removes change the heap by ${figure(growth / 1000)} kB.`,
  }
}
