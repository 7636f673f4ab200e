import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import type { Plan } from 'jms-selector/rhea'
import type { ConsumerSpec } from './consumer.ts'

export interface ProcessSpec extends ConsumerSpec {
  /** The bodies for which the handler returns a rejected promise. */
  rejects?: string[]
}

export interface Report {
  handled?: string
  plan?: Plan
  failure?: string
  rejection?: string
  held?: number
}

export interface ConsumerProcess {
  /** kill -9. Resolves once all that it reported has been read. */
  kill(): Promise<unknown>
  /** Has it close its client, and resolves with its exit code. Nothing in it calls `process.exit`. */
  close(): Promise<number | null>
}

export function spawnConsumer(spec: ProcessSpec, onReport: (report: Report) => void): ConsumerProcess {
  const main = join(import.meta.dirname, 'consumer-main.ts')
  const child = spawn(process.execPath, ['--import', 'tsx', main, JSON.stringify(spec)], {
    stdio: ['pipe', 'inherit', 'inherit', 'pipe'],
  })
  createInterface(child.stdio[3] as Readable).on('line', (line) => onReport(JSON.parse(line)))
  const closed = once(child, 'close').then(([code]) => code)
  return {
    kill() {
      child.kill('SIGKILL')
      return closed
    },
    close() {
      child.stdin?.end()
      return closed
    },
  }
}
