import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { build } from 'tsdown'

export type Engine = typeof import('../../src/index.ts')

/** The engine bundled as it ships. Through tsx, every closure would pay for having its name kept. */
export async function loadEngine(): Promise<Engine> {
  const outDir = await mkdtemp(join(tmpdir(), 'jms-selector-bench-'))
  try {
    const entry = fileURLToPath(new URL('../../src/index.ts', import.meta.url))
    await build({ entry, outDir, config: false, dts: false, fixedExtension: true, logLevel: 'error' })
    return await import(pathToFileURL(join(outDir, 'index.mjs')).href)
  } finally {
    await rm(outDir, { recursive: true })
  }
}
