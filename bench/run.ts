import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Argument, Option, program } from 'commander'
import { execaNode } from 'execa'
import { hardware, type Section, writeBetweenMarkers } from './support/report.ts'

type Sections = Record<string, () => Promise<{ run: Section }>>

const WITH_BROKERS: Sections = {
  consumer: () => import('./live/consumer.ts'),
  verdict: () => import('./live/verdict.ts'),
  pushdown: () => import('./live/pushdown.ts'),
  subscribing: () => import('./live/subscribing.ts'),
  'shared-queue': () => import('./live/shared-queue.ts'),
  depth: () => import('./live/depth.ts'),
}

/** Each has a pair of markers of the same name in docs/performance.md. */
const SECTIONS: Sections = {
  evaluation: () => import('./engine/evaluation.ts'),
  compiling: () => import('./engine/compiling.ts'),
  index: () => import('./engine/indexing.ts'),
  sizes: () => import('./engine/sizes.ts'),
  loading: () => import('./loading.ts'),
  ...WITH_BROKERS,
}

const PAGE = new URL('../docs/performance.md', import.meta.url)

program
  .name('npm run bench --')
  .addArgument(new Argument('[sections...]', 'what to measure (default: all)').choices(Object.keys(SECTIONS)))
  .option('--workload <file>', 'a module that exports what bench/engine/workload.ts does')
  .addOption(new Option('--write', 'put the figures and the chart in docs/performance.md').conflicts('workload'))
  .parse()

const { workload, write } = program.opts<{ workload?: string; write?: boolean }>()
const names = program.args.length ? program.args : Object.keys(SECTIONS)

async function runHere(name: string): Promise<void> {
  const { run } = await (SECTIONS[name] as (typeof SECTIONS)[string])()
  const { markdown, files = {} } = await run({ workload: workload && resolve(workload) })
  console.log(`## ${name}\n\n${markdown}\n`)
  if (!write) return
  writeBetweenMarkers(PAGE, name, markdown)
  writeBetweenMarkers(PAGE, 'hardware', hardware())
  for (const [file, content] of Object.entries(files)) writeFileSync(new URL(file, PAGE), content)
}

/** A process each, so that no section inherits another's heap or optimised code. */
async function runApart(name: string): Promise<void> {
  const options = [...(workload ? ['--workload', workload] : []), ...(write ? ['--write'] : [])]
  const { failed } = await execaNode(fileURLToPath(import.meta.url), [name, ...options], {
    stdio: 'inherit',
    reject: false,
  })
  if (failed) process.exitCode = 1
}

const runSection = names.length === 1 ? runHere : runApart
const live = names.filter((name) => name in WITH_BROKERS)

if (names.length > 1) console.log(`${hardware()}\n`)
for (const name of names) if (!live.includes(name)) await runSection(name)
if (live.length > 0) {
  const { withBrokers } = await import('./live/support/brokers.ts')
  await withBrokers(async () => {
    for (const name of live) await runSection(name)
  })
}
