import { equal } from 'node:assert/strict'
import { median } from '../support/measure.ts'
import { elapsed, judged, percent, type Section, size, table } from '../support/report.ts'
import { versionsOf } from './support/brokers.ts'
import { clientFor, PREFETCH } from './support/built-clients.ts'
import { ON_ARTEMIS, type Path, SHARED } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { until } from './support/until.ts'

const ROUNDS = 7
const BODY_BYTES = [100, 32_000]
/** Milliseconds that emptying the queue should take. The warm-up finds the count for it. */
const ROUND_TIME = 200
const LARGEST_ROUND = { messages: 20_000, bytes: 100e6 }

const cpuTime = (): number => {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

/** Fills the queue and empties it. Gives milliseconds a message, from the first to the last. */
async function drain(queue: Queue, count: number, isWrapped: boolean): Promise<{ time: number; cpu: number }> {
  const first = queue.sent
  await queue.send(count, (n) => n % 10)
  await using client = await clientFor(queue, isWrapped)
  const spent = { time: 0, cpu: 0 }
  let fresh = 0
  let isInOrder = true
  const handle = ({ n }: Record<string, unknown>): boolean => {
    // A bare client's close can overtake its last acknowledgements.
    if (Number(n) < first) return true
    isInOrder &&= Number(n) === first + fresh
    if (++fresh === 1 || fresh === count) {
      spent.time = performance.now() - spent.time
      spent.cpu = cpuTime() - spent.cpu
    }
    return true
  }
  await client.subscribe(queue.destination, handle, isWrapped ? { selector: "k <> 'none'" } : undefined)
  await until(() => fresh >= count, `${count} messages over ${queue.path.label}`)
  equal(isInOrder && fresh, count)
  return { time: spent.time / count, cpu: spent.cpu / count }
}

async function compare(path: Path, bytes: number): Promise<(string | number)[]> {
  await using queue = await Queue.create(path, { bytes, isPersistent: false })
  let count = PREFETCH
  for (const isWrapped of [true, false, true, false]) {
    const { time } = await drain(queue, count, isWrapped)
    count = Math.ceil(Math.min(ROUND_TIME / time, LARGEST_ROUND.messages, LARGEST_ROUND.bytes / bytes))
    count = Math.max(count, PREFETCH)
  }
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const isWrappedFirst = round % 2 === 0
    const [first, second] = [await drain(queue, count, isWrappedFirst), await drain(queue, count, !isWrappedFirst)]
    rounds.push(isWrappedFirst ? { bare: second, wrapped: first } : { bare: first, wrapped: second })
  }
  const shares = rounds.map(({ bare, wrapped }) => bare.time / wrapped.time).sort((a, b) => a - b)
  return [
    path.label,
    size(bytes),
    1000 / median(rounds.map(({ bare }) => bare.time)),
    1000 / median(rounds.map(({ wrapped }) => wrapped.time)),
    judged(percent(median(shares)), median(shares) >= 0.95),
    `${percent(shares[1] as number)} to ${percent(shares.at(-2) as number)}`,
    `${elapsed(median(rounds.map(({ bare }) => bare.cpu)))} / ${elapsed(median(rounds.map(({ wrapped }) => wrapped.cpu)))}`,
  ]
}

export const run: Section = async () => {
  const rows = []
  for (const path of [...ON_ARTEMIS, ...SHARED]) for (const bytes of BODY_BYTES) rows.push(await compare(path, bytes))
  const head = [
    'Client, queue',
    'Body',
    'Bare, a second',
    'Wrapped, a second',
    'Wrapped / bare',
    'Spread',
    'CPU a message, bare / wrapped',
  ]
  return {
    markdown: `Goal: 95% or more of the bare client's throughput. ${versionsOf('artemis', 'rabbitmq')}, prefetch ${PREFETCH}, median of ${ROUNDS} rounds.

${table(head, rows)}`,
  }
}
