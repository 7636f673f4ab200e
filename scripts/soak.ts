// Numbered messages and faults on every path, on brokers of its own: npm run soak -- --messages 50000 --faults 30
import { cpus, totalmem } from 'node:os'
import { InvalidArgumentError, program } from 'commander'
import { brokerNames } from '../integration/launcher/index.ts'
import { FAULTS, type Fault } from '../integration/tests/faults/soak/faults.ts'
import { type Leg, runLeg } from '../integration/tests/faults/soak/leg.ts'
import { type Path, paths, titleOf } from '../integration/tests/faults/support/paths.ts'
import { seeded } from '../integration/tests/faults/support/random.ts'
import { startConfigured } from '../integration/tests/support/start-brokers.ts'

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

const options = program
  .option('--messages <count>', 'messages, over all paths', wholeNumber, 1_000_000)
  .option('--faults <count>', 'faults, over all paths', wholeNumber, 100)
  .option('--minutes <count>', 'fail if it takes longer', wholeNumber, 30)
  .option('--seed <text>', 'decides which faults come where', '1')
  .option('--only <text>', 'only the paths with this in their title', '')
  .parse()
  .opts()

const chosen = paths.filter((path) => titleOf(path).includes(options.only))
if (chosen.length === 0) program.error(`No path has that in its title:\n${paths.map(titleOf).join('\n')}`)
const random = seeded(options.seed)

/** RabbitMQ's paths have the most of this library in them. */
const weightOf = ({ broker }: Path): number => (broker === 'rabbitmq' ? 7 : 1)

/** Each path's part of a total. */
function sharesOf(total: number, weigh: (path: Path) => number): number[] {
  const upTo = (end: number) => chosen.slice(0, end).reduce((sum, path) => sum + weigh(path), 0)
  const boundary = (end: number) => Math.round((total * upTo(end)) / upTo(chosen.length))
  return chosen.map((_, index) => boundary(index + 1) - boundary(index))
}

/** Each path's broker is killed once, since a restart takes seconds. The other faults come in turn. */
function faultsFor(count: number): Fault[] {
  const others = (Object.keys(FAULTS) as Fault[]).filter((fault) => fault !== 'kill of the broker')
  const [first, kill] = [random(others.length), random(count || 1)]
  return Array.from({ length: count }, (_, index) =>
    index === kill ? 'kill of the broker' : (others[(first + index) % others.length] as Fault),
  )
}

const faultCounts = sharesOf(options.faults, (path) => Math.min(weightOf(path), 3))
const legs = sharesOf(options.messages, weightOf).map(
  (messages, index): Leg => ({
    path: chosen[index] as Path,
    messages,
    faults: faultsFor(faultCounts[index] as number),
  }),
)

setTimeout(
  () => program.error(`The soak did not finish in ${options.minutes} minutes`),
  options.minutes * 60_000,
).unref()

const table: string[] = []
const row = (...cells: unknown[]) => table.push(`| ${cells.join(' | ')} |`)
const secondsSince = (start: number) => Math.round((performance.now() - start) / 1000)
const total = { messages: 0, faults: 0, lost: 0, wrong: 0, duplicated: 0, failed: 0 }

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB\n`,
)
row('Path', 'Messages', 'Faults', 'Lost', 'Wrong', 'Duplicated', 'Failed', 'Seconds', 'Heap, MB')
row(...Array(9).fill('---'))
for (const name of brokerNames) {
  const own = legs.filter(({ path }) => path.broker === name)
  if (own.length === 0) continue
  await using broker = await startConfigured(name)
  for (const leg of own) {
    const start = performance.now()
    const { sent, lost, wrong, duplicated, failures, heap } = await runLeg(leg, broker, random)
    const counts = [sent, leg.faults.length, lost.length, wrong.length, duplicated, failures.length]
    for (const [index, key] of Object.keys(total).entries()) total[key as keyof typeof total] += counts[index] as number
    row(titleOf(leg.path), ...counts, secondsSince(start), heap.map((bytes) => (bytes / 1e6).toFixed(1)).join(' '))
    console.error(table.at(-1))
    if (lost.length > 0) console.error(`Lost, after ${leg.faults.join(', ')}:`, lost)
    for (const failure of new Set(failures)) console.error(`A subscription failed: ${failure}`)
  }
}
row('All', ...Object.values(total), secondsSince(0), '')
console.log(`\n${table.join('\n')}`)
process.exitCode = total.lost + total.wrong + total.failed > 0 ? 1 : 0
