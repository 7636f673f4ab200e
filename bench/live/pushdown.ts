import { deepEqual, equal } from 'node:assert/strict'
import { subscribe } from 'node:diagnostics_channel'
import type { Socket } from 'node:net'
import { median, repeated } from '../support/measure.ts'
import { elapsed, exactly, type Section, size, table, times } from '../support/report.ts'
import { versionsOf } from './support/brokers.ts'
import { clientFor } from './support/built-clients.ts'
import type { Outcome } from './support/clients.ts'
import { ON_ARTEMIS, onRabbit, type Path } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { until } from './support/until.ts'

const COUNT = 10_000
const ROUNDS = 3
const MATCHES = Array.from({ length: COUNT / 100 }, (_, at) => at * 100 + 99)

let sockets: Socket[] = []
subscribe('net.client.socket', (event) => sockets.push((event as { socket: Socket }).socket))

/** The time from subscribing to the last match, and the bytes that the client's connections carried both ways. */
async function takeMatches(path: Path, pushdown: 'require' | 'never'): Promise<{ time: number; bytes: number }> {
  await using queue = await Queue.create(path, { isPersistent: false })
  await queue.send(COUNT, (n) => n % 100)
  sockets = []
  await using client = await clientFor(queue, true)
  const taken: number[] = []
  const start = performance.now()
  let time = 0
  const handle = ({ n }: Record<string, unknown>): Outcome => {
    taken.push(Number(n))
    time = performance.now() - start
    return 'accept'
  }
  const subscription = await client.subscribe(queue.destination, handle, {
    selector: "k = '99'",
    pushdown,
    unmatched: 'discard',
  })
  await until(() => taken.length >= MATCHES.length, `the matches over ${path.label}`)
  deepEqual(taken, MATCHES)
  equal(subscription?.counters.delivered, pushdown === 'never' ? COUNT : MATCHES.length)
  return { time, bytes: sockets.reduce((sum, socket) => sum + socket.bytesRead + socket.bytesWritten, 0) }
}

export const run: Section = async () => {
  const rows = []
  for (const path of [...ON_ARTEMIS, onRabbit('amqp10', 'stream')]) {
    const rounds = await repeated(ROUNDS, async () => ({
      pushed: await takeMatches(path, 'require'),
      local: await takeMatches(path, 'never'),
    }))
    const cells = (measure: 'time' | 'bytes', format: (value: number) => string): string[] => {
      const pushed = median(rounds.map((round) => round.pushed[measure]))
      const local = median(rounds.map((round) => round.local[measure]))
      return [format(pushed), format(local), times(local / pushed)]
    }
    rows.push([path.label, ...cells('time', elapsed), ...cells('bytes', size)])
  }
  const head = ['Client, queue', 'Time, pushed', 'In the client', 'Gain', 'Bytes, pushed', 'In the client', 'Gain']
  return {
    markdown: `Goal: a gain in both time and bytes. ${MATCHES.length} matches among ${exactly(COUNT)} messages of 1 KiB, on ${versionsOf('artemis', 'rabbitmq')}, median of ${ROUNDS} rounds.

${table(head, rows)}`,
  }
}
