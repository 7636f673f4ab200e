import { throws } from 'node:assert'
import type { JmsMessage } from '../../src/index.ts'
import { loadEngine } from '../support/built.ts'
import { race, timed } from '../support/measure.ts'
import { duration, type Section, table } from '../support/report.ts'

const sequence = (count: number, make: (at: number) => string): string[] =>
  Array.from({ length: count }, (_, at) => make(at))

/** The first call, which meets cold code, and the best of those after it. */
function firstAndBest(work: () => unknown): string[] {
  const first = timed(work)
  const repeats = first < 2e6 ? 200 : 1
  const batch = (): void => {
    for (let at = 0; at < repeats; at++) work()
  }
  const [best = 0] = race([batch], { rounds: 5, warmUp: 2 })
  return [duration(first), duration(best / repeats)]
}

export const run: Section = async () => {
  const { compile, selector, InvalidSelectorError } = await loadEngine()
  const message: JmsMessage = { headers: { JMSPriority: 4 }, properties: { color: 'red', cost: '12', Size: 'M' } }
  const small = "color = 'red' AND cost > 10 AND size IN ('S', 'M')"
  const terms = sequence(10_000, (at) => `p${at % 100} = ${at}`)
  const ors = terms.join(' OR ')
  const ids = sequence(100_000, (at) => `customer-${at}`)
  const list = `id IN ('${ids.join("', '")}')`
  function like(pattern: string, filling = 'a'): () => boolean {
    const { matches } = compile(`text LIKE '${pattern}'`)
    const megabyte = { headers: {}, properties: { text: Buffer.alloc(1e6, filling).toString() } }
    return () => matches(megabyte)
  }
  const refuse = (text: string) => () => throws(() => compile(text), InvalidSelectorError)
  const [compiledSmall, compiledOrs] = [compile(small), compile(ors)]

  const jobs: Record<string, () => unknown> = {
    'Compile 10,000 ORs': () => compile(ors),
    'Compile an IN of 100,000': () => compile(list),
    'The same through the template': () => selector`id IN ${ids}`,
    'Chain 10,000 `or()` calls and match': () =>
      terms.reduce((all, term) => all.or(term), compile('FALSE')).matches(message),
    'Match 10,000 ORs': () => compiledOrs.matches(message),
    'LIKE with 40 `%` on 1 MB': like(`${'%a'.repeat(38)}%b%`),
    'LIKE with 2 `%` and 38 `_` on 1 MB': like(`%${'a_'.repeat(38)}b%`),
    'The same, where it keeps nearly matching': like(`%${'a_'.repeat(38)}b%`, `${'a'.repeat(49)}b`),
    'Explain three clauses, as text': () => String(compiledSmall.explain(message)),
    'Explain 10,000 ORs, as text': () => String(compiledOrs.explain(message)),
    'Compile three clauses and find warnings': () => compile(small).warnings,
    'Compile 10,000 ORs and find warnings': () => compile(ors).warnings,
    'Refuse a mistake, with its hint': refuse("color == 'red' && cost != 10"),
    'Refuse 50 MB of text': refuse(Buffer.alloc(5e7, 'a').toString()),
    'Refuse a sum of a million names': refuse(`${'a+'.repeat(1e6)}a = 1`),
    'Refuse a million open parentheses': refuse('('.repeat(1e6)),
  }
  const rows = Object.entries(jobs).map(([name, work]) => [name, ...firstAndBest(work)])
  return {
    markdown: `Goal: time that grows no faster than the input, and quick refusals.\n\n${table(['Job', 'First call', 'Warm'], rows)}`,
  }
}
