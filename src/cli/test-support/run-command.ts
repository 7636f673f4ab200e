import { EventEmitter, once } from 'node:events'
import { Readable, Writable } from 'node:stream'
import { run } from '../program.ts'
import type { Host } from '../terminal.ts'

export interface Options extends Partial<Pick<Host, 'env' | 'cwd' | 'stdout'>> {
  input?: string | Iterable<Buffer>
  isTerminal?: boolean
}

/** Starts the command in this process. */
export function startCommand(args: string[], { input = '', isTerminal = false, ...host }: Options = {}) {
  const printed = { stdout: '', stderr: '' }
  const changes = new EventEmitter()
  const interruption = new AbortController()
  const capture = (name: keyof typeof printed) => {
    const write = (chunk: Buffer, _: unknown, done: () => void) => {
      printed[name] += chunk
      changes.emit('change')
      done()
    }
    return Object.assign(new Writable({ write }), { isTTY: isTerminal })
  }
  const finished = run(args, {
    stdin: () => Readable.from(typeof input === 'string' ? [Buffer.from(input)] : input),
    stdout: capture('stdout'),
    stderr: capture('stderr'),
    env: {},
    cwd: process.cwd(),
    trapInterrupts: () => interruption.signal,
    ...host,
  }).then((code) => ({ code, ...printed }))

  return {
    finished,
    interrupt: () => interruption.abort('SIGINT'),
    async printed(text: string): Promise<void> {
      const ended = finished.then(({ stderr }) => stderr)
      while (!(printed.stdout + printed.stderr).includes(text)) {
        const outcome = await Promise.race([once(changes, 'change'), ended])
        if (typeof outcome === 'string') throw new Error(`It ended without printing ${text}: ${outcome}`)
      }
    },
  }
}

export const runCommand = (args: string[], options?: Options) => startCommand(args, options).finished

export const jsonLines = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
