import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readFile, writeFile } from 'node:fs/promises'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Missing } from '../errors.ts'
import type { Command, Instance, Ports, Progress, Recipe } from '../recipe.ts'

// Both scripts wait on descriptor 3, a socket that the system closes however this process ends, even by SIGKILL.
const runUntilReleased = '(read -r _ <&3; kill -s KILL 0) & exec "$@" >>broker.log 2>&1'
const deleteWhenReleased = 'read -r _ <&3 || command -p sleep 1; command -p rm -rf "$1"'

/** Runs the broker as a local process, in a temporary directory of its own. */
export async function startProcess(recipe: Recipe, ports: Ports, progress: Progress): Promise<Instance> {
  if (process.platform === 'win32') throw new Missing('the system is Windows, where that works only under WSL.')
  const directory = await mkdtemp(join(tmpdir(), 'jms-selector-'))
  const cleaner = await tethered(deleteWhenReleased, { argv: [directory] })
  try {
    const command = await recipe.command(ports, directory, progress)
    for (const [name, text] of Object.entries(command.files)) await writeFile(join(directory, name), text)
    const run = () => tethered(runUntilReleased, command, directory)
    let broker = await run()
    return {
      isRunning: async () => broker.child.exitCode === null && broker.child.signalCode === null,
      log: () => readFile(join(directory, 'broker.log'), 'utf8'),
      async restart() {
        await broker.release()
        broker = await run()
      },
      async stop() {
        await broker.release()
        await cleaner.release()
      },
    }
  } catch (error) {
    await cleaner.release()
    throw error
  }
}

interface Tethered {
  child: ChildProcess
  /** Resolves once the script and all that it started have ended. */
  release(): Promise<void>
}

/** Runs a shell script in a process group of its own, which does not keep this process alive. */
async function tethered(script: string, { argv, env }: Omit<Command, 'files'>, cwd?: string): Promise<Tethered> {
  const child = spawn('/bin/sh', ['-c', script, 'sh', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  })
  await once(child, 'spawn')
  const closed = once(child, 'close')
  // Writing fails only when the script has already ended, which is what the write asks for.
  const tether = (child.stdio[3] as Socket).on('error', () => {})
  child.unref()
  tether.unref()
  return {
    child,
    async release() {
      child.ref()
      tether.ref().write('\n')
      await closed
    },
  }
}
