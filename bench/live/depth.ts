import { deepEqual } from 'node:assert/strict'
import { median, repeated } from '../support/measure.ts'
import { elapsed, exactly, judged, type Section, size, table, times } from '../support/report.ts'
import { onRabbit, type Path, SHARED } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { Worker } from './support/worker.ts'

const DEPTHS = [20_000, 100_000, 200_000]
/** stompjs parses a frame byte by byte, so it gets fewer. */
const LARGE = { depth: 2000, depthOverStomp: 400, bytes: 1e6 }
const BOUNDED = 250e6
/** stompjs is slow, and as steady as its parser. */
const roundsFor = ({ path }: Case): number => (path.protocol === 'stomp' ? 1 : 3)

interface Case {
  path: Path
  takesTenth?: boolean
  /** A bare client that holds what it does not want, with no limit. Nothing that keeps messages in place does less. */
  isBare?: boolean
}

const CASES: Case[] = [
  { path: { ...onRabbit('amqp091', 'classic'), label: 'Bare amqplib, holding' }, isBare: true },
  ...SHARED.map((path) => ({ path })),
  ...SHARED.map((path) => ({ path, takesTenth: true })),
]

/** Reads a new queue to the match at its very end, and may take every tenth message on the way. */
async function scan({ path, takesTenth, isBare }: Case, depth: number, bytes: number) {
  await using queue = await Queue.create(path, { bytes })
  await queue.send(depth + 1, (n) => (n === depth ? 'last' : n % 10))
  const expected = [...Array.from({ length: takesTenth ? depth / 10 : 0 }, (_, at) => at * 10), depth]
  await using worker = await Worker.spawn(queue, {
    ...(isBare ? { strategy: 'hold', prefetch: 0 } : { strategy: 'selector' }),
    kinds: takesTenth ? ['last', '0'] : ['last'],
    weighAt: depth,
  })
  await worker.start()
  const time = await worker.takes(expected.length)
  const { liveMemory, peakMemory } = await worker.ask('stop')
  deepEqual(worker.taken, expected)
  await queue.expectDepth(queue.sent - expected.length)
  return { time, peakMemory, cell: `${elapsed(time)}, ${size(liveMemory)}` }
}

async function medianScan(each: Case, depth: number): ReturnType<typeof scan> {
  const scans = await repeated(roundsFor(each), () => scan(each, depth, 100))
  const middle = median(scans.map(({ time }) => time))
  return scans.find(({ time }) => time === middle) as (typeof scans)[number]
}

export const run: Section = async () => {
  const byDepth = []
  for (const each of CASES) {
    const scans = []
    for (const depth of DEPTHS) scans.push({ depth, ...(await medianScan(each, depth)) })
    const costs = scans.map(({ time, depth }) => time / depth)
    const growths = costs.slice(0, -1).map((cost) => times((costs.at(-1) as number) / cost))
    byDepth.push([
      each.path.label,
      each.takesTenth ? 'a tenth' : 'the last',
      ...scans.map(({ cell }) => cell),
      ...growths,
    ])
  }
  const large = []
  for (const path of SHARED) {
    const depth = path.protocol === 'stomp' ? LARGE.depthOverStomp : LARGE.depth
    const { cell, peakMemory } = await scan({ path }, depth, LARGE.bytes)
    large.push([path.label, exactly(depth), cell, judged(size(peakMemory), peakMemory <= BOUNDED)])
  }
  const growths = DEPTHS.slice(0, -1).map((depth) => `Growth from ${exactly(depth)}`)
  return {
    markdown: `Time to the last match, and live memory there. Growth is that of the time for each message, up to the deepest queue: 1x is in line with depth.

${table(['Client, queue', 'Matches', ...DEPTHS.map(exactly), ...growths], byDepth)}

One match behind bodies of ${size(LARGE.bytes)}. Goal: the process grows by no more than ${size(BOUNDED)}.

${table(['Client, queue', 'Bodies', 'Time, live memory', 'Growth of the process'], large)}`,
  }
}
