import { median, repeated } from '../support/measure.ts'
import { elapsed, exactly, figure, judged, percent, type Section, size, table, times } from '../support/report.ts'
import { versionsOf } from './support/brokers.ts'
import { type Path, SHARED } from './support/paths.ts'
import {
  alone,
  behindBacklog,
  idle,
  lateJoiner,
  newMatches,
  REQUEUE_FOR,
  threeWays,
  withKills,
} from './support/scenarios.ts'

const STRATEGIES = { selector: 'Selector', drop: 'Ack and drop', requeue: 'Nack and requeue' } as const
const ROUNDS = 3
/** What a kill repeats depends much on its moment. */
const KILL_ROUNDS = 9
const LABELS = SHARED.map(({ label }) => label)

async function inTurn<In, Out>(inputs: In[], work: (input: In) => Promise<Out>): Promise<Out[]> {
  const results: Out[] = []
  for (const input of inputs) results.push(await work(input))
  return results
}

async function compareStrategies(scenario: typeof alone): Promise<string> {
  const rows = await inTurn(Object.entries(STRATEGIES), async ([strategy, name]) => {
    const outcomes = await inTurn(SHARED, (path) => scenario(path, strategy as keyof typeof STRATEGIES))
    return [name, ...outcomes.map(({ found, lost, deliveries }) => [found, lost, deliveries].map(exactly).join(' / '))]
  })
  return table(['Found / lost / deliveries', ...LABELS], rows)
}

async function measure(path: Path, quiet: Awaited<ReturnType<typeof idle>>) {
  return {
    path,
    quiet,
    threes: await repeated(ROUNDS, () => threeWays(path, 'selector')),
    kills: await repeated(KILL_ROUNDS, () => withKills(path)),
    backlogs: await repeated(ROUNDS, async () => ({
      ...(await behindBacklog(path, 'selector')),
      plain: (await behindBacklog(path, 'drop')).time,
    })),
    late: await repeated(ROUNDS, () => lateJoiner(path)),
    holding: await newMatches(path, 'holding'),
    resting: await newMatches(path, 'resting'),
  }
}

const medianOf = <Key extends string>(runs: Record<NoInfer<Key>, number>[], key: Key): number =>
  median(runs.map((run) => run[key]))

const worstOf: typeof medianOf = (runs, key) => Math.max(...runs.map((run) => run[key]))

const COSTS: [name: string, goal: string, cell: (figures: Awaited<ReturnType<typeof measure>>) => string][] = [
  [
    'Three processes: deliveries a message',
    '3 or fewer',
    ({ threes }) => {
      const each = median(threes.map(({ deliveries, found }) => deliveries / found))
      return judged(figure(each), each <= 3)
    },
  ],
  ['Three processes: time', '', ({ threes }) => elapsed(medianOf(threes, 'time'))],
  ['Three kills: lost, at most', 'none', ({ kills }) => exactly(worstOf(kills, 'lost'))],
  [
    'Three kills: duplicated, median / most',
    '',
    ({ kills }) => `${medianOf(kills, 'duplicates')} / ${worstOf(kills, 'duplicates')}`,
  ],
  ['Behind 20,000: time', '', ({ backlogs }) => elapsed(medianOf(backlogs, 'time'))],
  [
    'Behind 20,000: time / plain drain',
    '3x on classic',
    ({ backlogs, path }) => {
      const slowdown = median(backlogs.map(({ time, plain }) => time / plain))
      return judged(times(slowdown), slowdown <= 3 || path.type !== 'classic')
    },
  ],
  ['Behind 20,000: deliveries', '', ({ backlogs }) => exactly(medianOf(backlogs, 'delivered'))],
  ['Behind 20,000: live memory', '', ({ backlogs }) => size(medianOf(backlogs, 'liveMemory'))],
  [
    'Late consumer: first / all',
    '',
    ({ late }) => `${elapsed(medianOf(late, 'first'))} / ${elapsed(medianOf(late, 'all'))}`,
  ],
  ['Idle: deliveries a second', '', ({ quiet }) => figure(quiet.rate)],
  [
    'Idle: share of a core',
    '2% on AMQP',
    ({ quiet, path }) => judged(percent(quiet.core), quiet.core < 0.02 || path.protocol === 'stomp'),
  ],
  ['New match, holding', '', ({ holding }) => elapsed(median(holding))],
  ['New match, resting', '', ({ resting }) => elapsed(median(resting))],
]

export const run: Section = async () => {
  const lone = await compareStrategies(alone)
  const three = await compareStrategies(threeWays)
  // Mostly waiting, so they can share the machine.
  const idling = await Promise.all(SHARED.map(async (path) => [path, await idle(path)] as const))
  const columns = await inTurn(idling, ([path, quiet]) => measure(path, quiet))
  const costs = COSTS.map(([name, goal, cell]) => [name, goal, ...columns.map(cell)])
  return {
    markdown: `One consumer, on ${versionsOf('rabbitmq')}. Goal: 200 found and none lost. Requeueing is stopped after ${elapsed(REQUEUE_FOR)}.

${lone}

Three processes. Goal: 3,000 found and none lost.

${three}

What the selector costs. The kills are run ${KILL_ROUNDS} times. The three processes, the backlog and the late consumer are medians of ${ROUNDS} runs.

${table(['Measure', 'Goal', ...LABELS], costs)}`,
  }
}
