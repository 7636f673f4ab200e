import { loadEngine } from '../support/built.ts'
import { liveHeap, race, timed } from '../support/measure.ts'
import { duration, figure, type Section, table } from '../support/report.ts'
import { compileOnJvm, JVM_ENGINES } from './jvm.ts'
import { loadWorkload } from './workload.ts'

const COUNT = 10_000
const STRUCTURES = 50_000

export const run: Section = async (context) => {
  const { compile } = await loadEngine()
  const { selectors, messages } = (await loadWorkload(context)).subscriptionsWorkload(COUNT)
  const passes = [true, false].map((codegen) => () => selectors.map((text) => compile(text, { codegen })))
  const best = race(passes)
  const rows = passes.map((pass, at) => {
    const before = liveHeap()
    const kept = [pass(), pass(), pass()].flat()
    for (const selector of kept) messages.slice(0, 1).some(selector.matches)
    const bytes = (liveHeap() - before) / kept.length
    return [at ? 'jms-selector, no codegen' : 'jms-selector', duration((best[at] as number) / COUNT), bytes]
  })
  for (const [engine, [time = NaN]] of Object.entries((await compileOnJvm(selectors)) ?? {})) {
    rows.push([JVM_ENGINES[engine as keyof typeof JVM_ENGINES], duration(time / COUNT), 'not measured'])
  }

  const before = liveHeap()
  const fresh = timed(() => {
    for (let at = 0; at < STRUCTURES; at++) compile(`name${at} = 'a' AND cost > 5`)
  })
  const growth = figure((liveHeap() - before) / 1e6)
  return {
    markdown: `Goals: faster than Artemis's parser, under 500 bytes kept, and a bounded cache of code.

${table(['Engine', 'Time per selector', 'Bytes kept'], rows)}

A structure that has not been seen before takes ${duration(fresh / STRUCTURES)}. After ${figure(STRUCTURES)} of those the heap has grown by ${growth} MB.`,
  }
}
