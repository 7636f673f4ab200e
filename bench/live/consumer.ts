import { equal } from 'node:assert/strict'
import { median, medianInterval } from '../support/measure.ts'
import { elapsed, judged, percent, type Section, size, table } from '../support/report.ts'
import { versionsOf } from './support/brokers.ts'
import { clientFor, PREFETCH } from './support/built-clients.ts'
import type { Outcome } from './support/clients.ts'
import { ON_ARTEMIS, type Path, SHARED } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { until } from './support/until.ts'

const ROUNDS = 81
const BODY_BYTES = [100, 32_000]
/** Milliseconds that emptying the queue should take. The warm-up finds the count for it. */
const ROUND_TIME = 200
const LARGEST_ROUND = { messages: 20_000, bytes: 100e6 }
const TAKES_ALL = "k <> 'none'"

interface Contender {
  isWrapped: boolean
  selector?: string
}

const BARE: Contender = { isWrapped: false }
const WRAPPED: Contender = { isWrapped: true, selector: TAKES_ALL }
/** Shows what the broker's own work on the selector costs. */
const BARE_FILTERED: Contender = { isWrapped: false, selector: TAKES_ALL }

/** Milliseconds a message. */
type Cost = Record<'time' | 'cpu', number>

const cpuTime = (): number => {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

/** Fills the queue and empties it, timed from the first message to the last. */
async function drain(queue: Queue, count: number, { isWrapped, selector }: Contender): Promise<Cost> {
  const first = queue.sent
  await queue.send(count, (n) => n % 10)
  await using client = await clientFor(queue, isWrapped)
  const spent = { time: 0, cpu: 0 }
  let fresh = 0
  let isInOrder = true
  const handle = ({ n }: Record<string, unknown>): Outcome => {
    // A bare client's close can overtake its last acknowledgements.
    if (Number(n) < first) return 'accept'
    isInOrder &&= Number(n) === first + fresh
    if (++fresh === 1 || fresh === count) {
      spent.time = performance.now() - spent.time
      spent.cpu = cpuTime() - spent.cpu
    }
    return 'accept'
  }
  await client.subscribe(queue.destination, handle, selector ? { selector } : undefined)
  await until(() => fresh >= count, `${count} messages over ${queue.path.label}`)
  equal(isInOrder && fresh, count)
  return { time: spent.time / count, cpu: spent.cpu / count }
}

/** Each contender's cost in each round. They take turns at going first. */
async function raceOn(queue: Queue, bytes: number, contenders: Contender[]): Promise<Cost[][]> {
  let count = PREFETCH
  for (const contender of [...contenders, ...contenders]) {
    const { time } = await drain(queue, count, contender)
    count = Math.ceil(Math.min(ROUND_TIME / time, LARGEST_ROUND.messages, LARGEST_ROUND.bytes / bytes))
    count = Math.max(count, PREFETCH)
  }
  const costs = contenders.map((): Cost[] => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (const turn of contenders.keys()) {
      const at = (round + turn) % contenders.length
      costs[at]?.push(await drain(queue, count, contenders[at] as Contender))
    }
  }
  return costs
}

function verdictOn(shares: number[]): string {
  const [low, high] = medianInterval(shares).map(percent)
  return judged(`${percent(median(shares))} (${low} to ${high})`, median(shares) >= 0.95)
}

async function compare(path: Path, bytes: number): Promise<(string | number)[]> {
  await using queue = await Queue.create(path, { bytes, isPersistent: false })
  const contenders = path.broker === 'artemis' ? [BARE, WRAPPED, BARE_FILTERED] : [BARE, WRAPPED]
  const [bare = [], wrapped = [], filtered] = await raceOn(queue, bytes, contenders)
  const sharesOf = (other: Cost[]) => other.map(({ time }, round) => time / (wrapped[round] as Cost).time)
  return [
    path.label,
    size(bytes),
    1000 / median(bare.map(({ time }) => time)),
    verdictOn(sharesOf(bare)),
    filtered ? verdictOn(sharesOf(filtered)) : '',
    [bare, wrapped].map((costs) => elapsed(median(costs.map(({ cpu }) => cpu)))).join(' / '),
  ]
}

export const run: Section = async () => {
  const rows = []
  for (const path of [...ON_ARTEMIS, ...SHARED]) for (const bytes of BODY_BYTES) rows.push(await compare(path, bytes))
  const head = [
    'Client, queue',
    'Body',
    'Bare, a second',
    'Wrapped / bare',
    'Wrapped / bare with the selector',
    'CPU a message, bare / wrapped',
  ]
  return {
    markdown: `Goal: 95% or more of the bare client's throughput. ${versionsOf('artemis', 'rabbitmq')}, prefetch ${PREFETCH}, median of ${ROUNDS} rounds with its 95% confidence interval.

${table(head, rows)}`,
  }
}
