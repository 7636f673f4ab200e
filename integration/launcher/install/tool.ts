import { stripVTControlCharacters } from 'node:util'
import type { ExecaError } from 'execa'
import { Missing } from '../errors.ts'
import type { Progress } from '../recipe.ts'
import { withProgress } from './progress.ts'

/** Runs a program that the user has to have, and resolves with all that it printed. */
export async function runTool(program: string, args: string[], progress: Progress): Promise<string> {
  // Loaded only when something has to be installed: it is slow to load, and an ES module, which not all can require.
  const { execa } = await import('execa')
  const run = execa(program, args, { all: true, stdin: 'ignore' })
  let latest = program
  run.all.on('data', (chunk) => {
    latest = lastLines(String(chunk), 1).slice(0, 160) || latest
  })
  try {
    return (await withProgress(run, progress, () => latest)).all
  } catch (cause) {
    const { code, all = '' } = cause as ExecaError<{ all: true }>
    const problem = code === 'ENOENT' ? 'was not found.' : `failed:\n${lastLines(all, 15)}`
    throw new Missing(`${program} ${problem}`, { cause })
  }
}

function lastLines(output: string, count: number): string {
  return stripVTControlCharacters(output).trim().split('\n').slice(-count).join('\n')
}
