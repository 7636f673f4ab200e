import { equal } from 'node:assert/strict'
import { loadBuilt } from '../support/built.ts'
import { median, repeated } from '../support/measure.ts'
import { elapsed, exactly, judged, type Section, table, times } from '../support/report.ts'
import { versionsOf } from './support/brokers.ts'
import { clientFor } from './support/built-clients.ts'
import { ON_ARTEMIS, type Path, SHARED } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { until } from './support/until.ts'

const ROUNDS = 7
const MANY = 1000
const REQUESTS = 200
const SMALL = "k = 'a' AND cost > 10 AND size IN ('S', 'M')"
const LARGE = Array.from({ length: 50 }, (_, at) => `(k = 'tenant ${at}' AND cost > ${at})`).join(' OR ')

async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

async function medianOf(rounds: number, measure: () => Promise<number>): Promise<number> {
  return median(await repeated(rounds, measure))
}

/** The first subscription of a connected client. With no selector, the client is bare. */
async function toReady(queue: Queue, selector?: string): Promise<number> {
  await using client = await clientFor(queue, selector !== undefined)
  return await timeOf(() => client.subscribe(queue.destination, () => 'accept', selector ? { selector } : undefined))
}

/** Subscribes them all at once, and then checks that a message finds its own. */
async function toManyReady(path: Path, count: number): Promise<number> {
  await using queue = await Queue.create(path)
  await using client = await clientFor(queue, true)
  const takers: number[] = []
  const subscribe = (_: unknown, at: number) =>
    client.subscribe(
      queue.destination,
      () => {
        takers.push(at)
        return 'accept'
      },
      { selector: `k = '${at}'` },
    )
  const time = await timeOf(() => Promise.all(Array.from({ length: count }, subscribe)))
  await queue.send(1, () => count - 1)
  await until(() => takers.length > 0, `a message for the last subscription over ${path.label}`)
  equal(takers.join(), `${count - 1}`)
  return time
}

async function toReceive(queue: Queue): Promise<number> {
  await using client = await clientFor(queue, true)
  const time = await medianOf(ROUNDS, async () => {
    const selector = `n = '${queue.sent}'`
    await queue.send(1, () => 'wanted')
    return timeOf(() => client.receive(queue.destination, selector))
  })
  return time
}

/** The first request, which opens the inbox, and those after it. */
async function toReply(requests: Queue): Promise<[first: number, later: number]> {
  await using replies = await Queue.create(requests.path)
  await using server = await clientFor(requests, false)
  await using client = await clientFor(requests, true)
  await server.serve(requests.destination, replies.destination)
  const ask = () => timeOf(() => client.request(requests.destination, replies.destination))
  return [await ask(), await medianOf(REQUESTS, ask)]
}

export const run: Section = async () => {
  const { planningTimes } = await loadBuilt<typeof import('./support/planning.ts')>('bench/live/support/planning.ts')
  const plans = Object.entries(planningTimes([SMALL, LARGE])).map(([name, own]) => [name, ...own.map(elapsed)])
  const subscribing = []
  const roundTrips = []
  for (const path of [...ON_ARTEMIS, ...SHARED]) {
    await using queue = await Queue.create(path)
    const ready = []
    for (const selector of [undefined, SMALL, LARGE]) ready.push(await medianOf(ROUNDS, () => toReady(queue, selector)))
    const many = await toManyReady(path, MANY)
    const share = many / MANY / (ready[1] as number)
    subscribing.push([path.label, ...[...ready, many].map(elapsed), judged(times(share), share <= 1)])
    const receiving = await toReceive(queue)
    equal((await queue.drain()).length, 0)
    roundTrips.push([path.label, ...[receiving, ...(await toReply(queue))].map(elapsed)])
  }
  return {
    markdown: `From text to plan, with no broker involved. It has no goal of its own, being part of the next table.

${table(['Plan for', '3 clauses', '100 clauses'], plans)}

From the call to \`ready\`, on ${versionsOf('artemis', 'rabbitmq')}. Goal: each of ${exactly(MANY)} subscriptions takes no longer than one alone.

${table(['Client, queue', 'Bare client', '3 clauses', '100 clauses', `${exactly(MANY)} at once`, 'Each / one alone'], subscribing)}

Round trips. They have no goal, and depend mostly on the broker.

${table(['Client, queue', '`receive`', 'First `request`', 'Later `request`'], roundTrips)}`,
  }
}
