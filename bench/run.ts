import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Argument, Option, program } from 'commander'
import { execaNode } from 'execa'
import { hardware, type Section, writeBetweenMarkers } from './support/report.ts'

/** Each has a pair of markers of the same name in docs/performance.md. */
const SECTIONS: Record<string, () => Promise<{ run: Section }>> = {
  evaluation: () => import('./engine/evaluation.ts'),
  compiling: () => import('./engine/compiling.ts'),
  index: () => import('./engine/indexing.ts'),
  sizes: () => import('./engine/sizes.ts'),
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

if (names.length === 1) await runHere(names[0] as string)
else {
  console.log(`${hardware()}\n`)
  // A process each, so that no section inherits another's heap or optimised code.
  const options = [...(workload ? ['--workload', workload] : []), ...(write ? ['--write'] : [])]
  for (const name of names) await execaNode(fileURLToPath(import.meta.url), [name, ...options], { stdio: 'inherit' })
}
