import { equal } from 'node:assert/strict'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { gzipSync } from 'node:zlib'
import { execa } from 'execa'
import { build, type Rolldown } from 'vite'
import { bundle, ROOT } from './support/built.ts'
import { median, repeated } from './support/measure.ts'
import { elapsed, judged, type Section, size, table } from './support/report.ts'

const ROUNDS = 11
const GOAL = { milliseconds: 30, bytes: 20_000 }
const CLIENTS = { stompjs: '@stomp/stompjs', rhea: 'rhea', amqplib: 'amqplib' }

/** In a new process that has loaded the client library, as a user's has. */
async function importTimes(client: string, file: string): Promise<[client: number, adapter: number]> {
  const script = `const times = []
    let loaded
    for (const name of process.argv.slice(1)) {
      const start = performance.now()
      loaded = await import(name)
      times.push(performance.now() - start)
    }
    console.log(JSON.stringify([typeof loaded.withSelectors, ...times]))`
  const { stdout } = await execa(
    process.execPath,
    ['--input-type=module', '-e', script, client, pathToFileURL(file).href],
    { cwd: ROOT },
  )
  const [type, ...times] = JSON.parse(stdout)
  equal(type, 'function')
  return times
}

/** Gzipped bytes of a page's minified script: what it loads at once, and what it loads only when needed. */
async function browserSize(directory: string, source: string): Promise<[eager: number, lazy: number]> {
  const input = join(directory, 'page.mjs')
  await writeFile(input, source)
  const { output } = (await build({
    root: directory,
    configFile: false,
    logLevel: 'error',
    build: { write: false, modulePreload: false, rolldownOptions: { input, preserveEntrySignatures: 'strict' } },
  })) as Rolldown.RolldownOutput
  const sizes: [number, number] = [0, 0]
  for (const chunk of output)
    if (chunk.type === 'chunk') sizes[chunk.isDynamicEntry ? 1 : 0] += gzipSync(chunk.code).length
  return sizes
}

export const run: Section = async () => {
  const adapters = Object.keys(CLIENTS).map((name) => [name, `adapters/${name}/index.ts`])
  const directory = await bundle({ index: 'src/index.ts', ...Object.fromEntries(adapters) })
  const imports = []
  for (const [name, client] of Object.entries(CLIENTS)) {
    const rounds = await repeated(ROUNDS, () => importTimes(client, join(directory, `${name}.mjs`)))
    const added = median(rounds.map(([, adapter]) => adapter))
    imports.push([
      `jms-selector/${name}`,
      elapsed(median(rounds.map(([own]) => own))),
      judged(elapsed(added), added < GOAL.milliseconds),
    ])
  }
  const pages = {
    '`compile` alone': "export { compile } from './index.mjs'",
    'The whole engine': "export * from './index.mjs'",
    "stompjs's `withSelectors` alone": "export { withSelectors } from './stompjs.mjs'",
    'The whole engine and stompjs adapter': "export * from './index.mjs'; export * from './stompjs.mjs'",
  }
  const sizes = []
  for (const [name, source] of Object.entries(pages)) {
    const [eager, lazy] = await browserSize(directory, source)
    sizes.push([name, judged(size(eager), eager < GOAL.bytes), lazy ? size(lazy) : 'none'])
  }
  return {
    markdown: `Goal: an adapter adds under ${elapsed(GOAL.milliseconds)}. Median of ${ROUNDS} new processes.

${table(['Import', 'The client library', 'The adapter adds'], imports)}

Goal: under ${size(GOAL.bytes)}, minified by Vite and gzipped, without stompjs itself.

${table(['A page that uses', 'Size', 'Fetched at the first warning'], sizes)}`,
  }
}
