// What can happen on a queue that consumers share. Each scenario has a queue and processes of its own.
import { deepEqual, equal } from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Path } from './paths.ts'
import { Queue } from './queue.ts'
import { until } from './until.ts'
import { Worker } from './worker.ts'
import type { Job } from './worker-main.ts'

type Strategy = Exclude<Job['strategy'], 'hold'>

export interface Outcome {
  /** Wanted messages that a handler got, each counted once. */
  found: number
  /** Neither handled nor left in the queue. */
  lost: number
  duplicates: number
  deliveries: number
  time: number
}

/** Milliseconds that a consumer which requeues is given, since it may never finish. */
export const REQUEUE_FOR = 1500
const IDLE = { settling: 6000, watching: 20_000 }
const SAMPLES = 5

const numbersBelow = (count: number): number[] => Array.from({ length: count }, (_, n) => n)
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)
const takenBy = (workers: Worker[]): number[] => workers.flatMap(({ taken }) => taken)
const isTenth = (n: number): boolean => n % 10 === 0
const selecting = (kind: unknown): Job => ({ strategy: 'selector', kinds: [`${kind}`] })

async function filled(path: Path, count: number, kinds: number): Promise<Queue> {
  const queue = await Queue.create(path)
  await queue.send(count, (n) => n % kinds)
  return queue
}

/** Stops the running workers, and accounts for every message. */
async function audit(queue: Queue, running: Worker[], killed: Worker[] = []): Promise<Outcome & { left: number[] }> {
  const statuses = await Promise.all(running.map((worker) => worker.ask('stop')))
  await Promise.all(running.map((worker) => worker[Symbol.asyncDispose]()))
  const workers = [...running, ...killed]
  const taken = takenBy(workers)
  const left = await queue.drain()
  const accounted = new Set([...taken, ...left]).size
  const latest = workers.map(({ times }) => times.latest).filter(Number.isFinite)
  return {
    left,
    found: new Set(taken).size,
    lost: queue.sent - accounted,
    duplicates: taken.length + left.length - accounted,
    deliveries: sum(statuses.map(({ delivered }) => delivered)),
    time: Math.max(...latest) - Math.min(...workers.map(({ times }) => times.start)),
  }
}

async function runToEnd(queue: Queue, workers: Worker[], strategy: Strategy, wanted: number): Promise<void> {
  const deadline = performance.now() + REQUEUE_FOR
  const delivered = async () =>
    sum((await Promise.all(workers.map((worker) => worker.ask('report')))).map((status) => status.delivered))
  await Promise.all(workers.map((worker) => worker.start()))
  const hasFoundAll = () => takenBy(workers).length >= wanted
  const isDone = {
    selector: async () => hasFoundAll() && (await delivered()) >= queue.sent,
    drop: async () => (await delivered()) >= queue.sent,
    requeue: () => hasFoundAll() || performance.now() > deadline,
  }
  await until(isDone[strategy], `the end of the queue over ${queue.path.label}`)
}

/** One consumer wants every tenth of 2,000. */
export async function alone(path: Path, strategy: Strategy): Promise<Outcome> {
  await using queue = await filled(path, 2000, 10)
  await using worker = await Worker.spawn(queue, { strategy, kinds: ['0'] })
  await runToEnd(queue, [worker], strategy, 200)
  const outcome = await audit(queue, [worker])
  if (strategy === 'selector') {
    deepEqual(worker.taken, numbersBelow(2000).filter(isTenth))
    deepEqual(
      outcome.left,
      numbersBelow(2000).filter((n) => !isTenth(n)),
    )
  }
  return outcome
}

/** Three processes each want their own third of 3,000. */
export async function threeWays(path: Path, strategy: Strategy): Promise<Outcome> {
  await using queue = await filled(path, 3000, 3)
  const workers = await Promise.all(['0', '1', '2'].map((kind) => Worker.spawn(queue, { strategy, kinds: [kind] })))
  await runToEnd(queue, workers, strategy, 3000)
  const outcome = await audit(queue, workers)
  if (strategy === 'selector') {
    deepEqual([outcome.found, outcome.duplicates], [3000, 0])
    for (const [kind, { taken }] of workers.entries())
      deepEqual(
        taken.filter((n) => n % 3 !== kind),
        [],
      )
  }
  return outcome
}

/** The same three, each of which is killed once it has a third of its share, and replaced. */
export async function withKills(path: Path): Promise<Outcome> {
  await using queue = await filled(path, 3000, 3)
  const spawnThree = () => Promise.all([0, 1, 2].map((kind) => Worker.spawn(queue, selecting(kind))))
  const [killed, successors] = [await spawnThree(), await spawnThree()]
  await Promise.all(
    killed.map(async (worker, kind) => {
      await worker.start()
      await worker.takes(333)
      await worker[Symbol.asyncDispose]()
      await successors[kind]?.start()
    }),
  )
  await until(() => new Set(takenBy([...killed, ...successors])).size === 3000, `all 3,000 over ${path.label}`)
  return await audit(queue, successors, killed)
}

/** The only match is the last of 20,001. Without a selector, a bare client takes them all. */
export async function behindBacklog(path: Path, strategy: 'selector' | 'drop') {
  await using queue = await Queue.create(path)
  // As wide as the selector's window grows, so that the plain drain is a fast one.
  const prefetch = strategy === 'drop' ? 2000 : 100
  await queue.send(20_001, (n) => (n === 20_000 ? 0 : 1))
  await using worker = await Worker.spawn(queue, { strategy, kinds: ['0'], weighAt: 20_000, prefetch })
  await worker.start()
  const time = await worker.takes(1)
  const status = await worker.ask('report')
  await worker.ask('stop')
  deepEqual(worker.taken, [20_000])
  if (strategy === 'selector') await queue.expectDepth(20_000)
  return { time, ...status }
}

/** A consumer that has had its tenth of 2,000, and seen the rest. */
async function settledOn(queue: Queue, maxHold?: number): Promise<Worker> {
  const worker = await Worker.spawn(queue, { ...selecting(0), maxHold })
  await runToEnd(queue, [worker], 'selector', 200)
  return worker
}

/** A bare client comes for the other 1,800. Gives the milliseconds to its first and to its last. */
export async function lateJoiner(path: Path): Promise<{ first: number; all: number }> {
  await using queue = await filled(path, 2000, 10)
  await using late = await Worker.spawn(queue, { strategy: 'drop' })
  await using early = await settledOn(queue)
  await late.start()
  const all = await late.takes(1800)
  equal(new Set(takenBy([early, late])).size, 2000)
  return { first: late.times.first - late.times.start, all }
}

/** Deliveries a second and share of a core, with 1,800 unwanted messages in the queue and nothing new. */
export async function idle(path: Path): Promise<{ rate: number; core: number }> {
  await using queue = await filled(path, 2000, 10)
  await using worker = await settledOn(queue)
  await sleep(IDLE.settling)
  const before = await worker.ask('report')
  await sleep(IDLE.watching)
  const after = await worker.ask('report')
  const span = after.now - before.now
  equal(worker.taken.length, 200)
  return { rate: ((after.delivered - before.delivered) * 1000) / span, core: (after.cpu - before.cpu) / span }
}

/** Milliseconds from publishing a match to its handler, while the other 1,800 are held or have been given back. */
export async function newMatches(path: Path, state: 'holding' | 'resting'): Promise<number[]> {
  await using queue = await filled(path, 2000, 10)
  await using worker = await settledOn(queue, state === 'resting' ? 100 : undefined)
  const latencies: number[] = []
  for (let sample = 1; sample <= SAMPLES; sample++) {
    await worker.reaches(({ held }) => held === (state === 'holding' ? 1800 : 0))
    // Spread over the time between two looks at the queue.
    if (state === 'resting') await sleep(sample * 50)
    const published = performance.now()
    await queue.send(1, () => 0)
    await worker.takes(200 + sample)
    latencies.push(worker.times.latest - published)
  }
  deepEqual(worker.taken.slice(200), numbersBelow(queue.sent).slice(2000))
  return latencies
}
