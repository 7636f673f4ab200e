import { median } from '../support/measure.ts'
import { elapsed, exactly, figure, judged, percent, type Section, size, table, times } from '../support/report.ts'
import { versionsOf } from './support/brokers.ts'
import { type Path, SHARED } from './support/paths.ts'
import {
  alone,
  behindBacklog,
  idle,
  lateJoiner,
  newMatches,
  type Outcome,
  REQUEUE_FOR,
  threeWays,
  withKills,
} from './support/scenarios.ts'

const STRATEGIES = { selector: 'Selector', drop: 'Ack and drop', requeue: 'Nack and requeue' } as const
const ROUNDS = 3

async function inTurn<In, Out>(inputs: In[], work: (input: In) => Promise<Out>): Promise<Out[]> {
  const results: Out[] = []
  for (const input of inputs) results.push(await work(input))
  return results
}

const repeated = <Out>(work: () => Promise<Out>): Promise<Out[]> => inTurn(Array.from({ length: ROUNDS }), work)

async function compared(scenario: typeof alone): Promise<[Outcome[], string]> {
  const ours: Outcome[] = []
  const rows = await inTurn(Object.entries(STRATEGIES), async ([strategy, name]) => {
    const outcomes = await inTurn(SHARED, (path) => scenario(path, strategy as keyof typeof STRATEGIES))
    if (strategy === 'selector') ours.push(...outcomes)
    return [name, ...outcomes.map(({ found, lost, deliveries }) => [found, lost, deliveries].map(exactly).join(' / '))]
  })
  return [ours, table(['Found / lost / deliveries', ...SHARED.map(({ label }) => label)], rows)]
}

/** One column of the table of costs. */
async function costsOn(path: Path, three: Outcome, quiet: Awaited<ReturnType<typeof idle>>) {
  const backlogs = await repeated(async () => ({
    ...(await behindBacklog(path, 'selector')),
    plain: (await behindBacklog(path, 'drop')).time,
  }))
  const backlog = (measure: (run: (typeof backlogs)[number]) => number) => median(backlogs.map(measure))
  const slowdown = backlog(({ time, plain }) => time / plain)
  const late = await lateJoiner(path)
  const kills = await withKills(path)
  return {
    'Three processes: deliveries a message': [
      '3 or fewer',
      judged(figure(three.deliveries / 3000), three.deliveries <= 9000),
    ],
    'Three processes: time': ['', elapsed(three.time)],
    'Three kills: lost / duplicated': ['none lost', `${kills.lost} / ${exactly(kills.duplicates)}`],
    'Behind 20,000: time': ['', elapsed(backlog(({ time }) => time))],
    'Behind 20,000: time / plain drain': [
      '3x on classic',
      judged(times(slowdown), slowdown <= 3 || path.type !== 'classic'),
    ],
    'Behind 20,000: deliveries': ['', exactly(backlog(({ delivered }) => delivered))],
    'Behind 20,000: live memory': ['', size(backlog(({ liveMemory }) => liveMemory))],
    'Late consumer: first / all': ['', `${elapsed(late.first)} / ${elapsed(late.all)}`],
    'Idle: deliveries a second': ['', figure(quiet.rate)],
    'Idle: share of a core': [
      '2% on AMQP',
      judged(percent(quiet.core), quiet.core < 0.02 || path.protocol === 'stomp'),
    ],
    'New match, holding': ['', elapsed(median(await newMatches(path, 'holding')))],
    'New match, resting': ['', elapsed(median(await newMatches(path, 'resting')))],
  }
}

export const run: Section = async () => {
  const [, lone] = await compared(alone)
  const [threes, three] = await compared(threeWays)
  // Mostly waiting, so they can share the machine.
  const quiet = await Promise.all(SHARED.map(idle))
  const columns = await inTurn([...SHARED.entries()], async ([at, path]) =>
    Object.entries(await costsOn(path, threes[at] as Outcome, quiet[at] as (typeof quiet)[number])),
  )
  const costs = (columns[0] ?? []).map(([name, [goal = '']], row) => [
    name,
    goal,
    ...columns.map((column) => column[row]?.[1][1] ?? ''),
  ])
  return {
    markdown: `One consumer, on ${versionsOf('rabbitmq')}. Goal: 200 found and none lost. Requeueing is stopped after ${elapsed(REQUEUE_FOR)}.

${lone}

Three processes. Goal: 3,000 found and none lost.

${three}

What the selector costs:

${table(['Measure', 'Goal', ...SHARED.map(({ label }) => label)], costs)}`,
  }
}
