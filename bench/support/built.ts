import { rmSync } from 'node:fs'
import { mkdir, mkdtemp } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { build } from 'tsdown'

export type Engine = typeof import('../../src/index.ts')

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** Under node_modules, so that a bundle finds the client libraries. */
const CACHE = join(ROOT, 'node_modules', '.cache')

/**
 * Bundles files of this repository as the library ships, and gives the directory that holds `<name>.mjs` for each.
 * Through tsx, every closure would pay for having its name kept.
 */
export async function bundle(entry: Record<string, string>): Promise<string> {
  await mkdir(CACHE, { recursive: true })
  const outDir = await mkdtemp(join(CACHE, 'jms-selector-bench-'))
  process.once('exit', () => rmSync(outDir, { recursive: true }))
  await build({ cwd: ROOT, entry, outDir, config: false, dts: false, fixedExtension: true, logLevel: 'error' })
  return outDir
}

export async function loadBuilt<Module>(file: string): Promise<Module> {
  return import(pathToFileURL(join(await bundle({ main: file }), 'main.mjs')).href)
}

export const loadEngine = (): Promise<Engine> => loadBuilt('src/index.ts')
