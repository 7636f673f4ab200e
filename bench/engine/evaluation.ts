import type { JmsMessage } from '../../src/index.ts'
import { loadEngine } from '../support/built.ts'
import { barChart } from '../support/chart.ts'
import { geometricMean, race } from '../support/measure.ts'
import { type Section, table, times } from '../support/report.ts'
import { evaluateOnJvm, JVM_ENGINES } from './jvm.ts'
import { withFiltrex, withJsonLogic, withSift } from './peers.ts'
import { loadWorkload, type Shape } from './workload.ts'

type Test = (message: JmsMessage) => unknown

const GOALS =
  'Goals: within 1.15x the time of hand-written code, or 1.7x with no codegen; 1.6x the speed of json-logic-engine, and 2x that of each JVM engine.'

/** One loop for every contender, so that none is inlined into it. The count keeps the work from being dropped. */
function countMatches(contender: { matches: Test }, messages: JmsMessage[]): number {
  let count = 0
  for (const message of messages) if (contender.matches(message) === true) count++
  return count
}

export const run: Section = async (context) => {
  const { compile } = await loadEngine()
  const { messages, shapes } = (await loadWorkload(context)).shapesWorkload()
  const makers: Record<string, (shape: Shape) => Test | undefined> = {
    'Hand-written': (shape) => shape.handWritten,
    'jms-selector': (shape) => compile(shape.selector).matches,
    'jms-selector, no codegen': (shape) => compile(shape.selector, { codegen: false }).matches,
    'json-logic-engine': (shape) => withJsonLogic(shape.jsonLogic),
    filtrex: (shape) => withFiltrex(shape.selector),
    sift: (shape) => withSift(shape.selector),
  }
  const expected = shapes.map((shape) => countMatches({ matches: shape.handWritten }, messages))
  const laps = Object.entries(makers).flatMap(([name, make]) =>
    shapes.flatMap((shape, at) => {
      // The third of its kind, since V8 specialises a function for as long as it has only one closure.
      const matches = [make(shape), make(shape), make(shape)].pop()
      if (!matches) return []
      const contender = { matches }
      const pass = (): void => {
        if (countMatches(contender, messages) !== expected[at]) throw new Error(`${name} is wrong on ${shape.name}`)
      }
      return [{ name, at, pass }]
    }),
  )
  laps.sort((a, b) => a.at - b.at)
  const best = race(
    laps.map((lap) => lap.pass),
    { rounds: 200, warmUp: 10, alternates: true },
  )

  // Nanoseconds for each message, by contender and then by shape, with a hole where a contender cannot say the shape.
  const results = new Map(Object.keys(makers).map((name) => [name, [] as number[]]))
  for (const [lap, { name, at }] of laps.entries())
    (results.get(name) as number[])[at] = (best[lap] as number) / messages.length
  const jvm = await evaluateOnJvm(
    shapes.map((shape) => shape.selector),
    messages,
    expected,
  )
  for (const [engine, passes] of Object.entries(jvm ?? {})) {
    results.set(
      JVM_ENGINES[engine as keyof typeof JVM_ENGINES],
      passes.map((time) => time / messages.length),
    )
  }

  const ratio = (own: number[], name: string): string =>
    times(geometricMean(own.flatMap((time, at) => time / (results.get(name)?.[at] as number))))
  const means = [...results].map(([label, own]) => ({
    label,
    own,
    value: geometricMean(own.flat()),
    ours: label.startsWith('jms'),
  }))
  const summary = table(
    ['Engine', 'ns per message', 'Time / hand-written', 'Time / jms-selector'],
    means.map(({ label, own, value }) => [label, value, ratio(own, 'Hand-written'), ratio(own, 'jms-selector')]),
  )
  const detail = table(
    ['ns per message', ...results.keys()],
    shapes.map((shape, at) => [shape.name, ...means.map(({ own }) => own[at] ?? 'n/a')]),
  )
  const chart = barChart(`Time to evaluate a selector, geometric mean of ${shapes.length}`, 'ns', means)
  return { markdown: `${GOALS}\n\n${summary}\n\n${detail}`, files: { 'performance.svg': chart } }
}
