import { deepEqual } from 'node:assert/strict'
import { elapsed, exactly, judged, percent, type Section, size, table, times } from '../support/report.ts'
import { type Path, SHARED } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { holdsWithin } from './support/until.ts'
import { Worker } from './support/worker.ts'

const DEPTHS = [20_000, 50_000, 200_000]
/** stompjs parses a frame byte by byte, so it gets fewer. */
const LARGE = { depth: 2000, depthOverStomp: 400, bytes: 1e6 }
/** Milliseconds after which a scan is given up. */
const LONGEST_SCAN = 30_000
/** How much the time for each message may grow from the shallowest queue to the deepest. */
const LINEAR = 1.5
const BOUNDED = 250e6

interface Scan {
  path: Path
  depth: number
  /** The share of the queue that was read in time. */
  progress: number
  time: number
  liveMemory: number
  peakMemory: number
}

async function filled(path: Path, depth: number, bytes: number): Promise<Queue> {
  const queue = await Queue.create(path, { bytes })
  await queue.send(depth, (n) => n % 10)
  return queue
}

/** Reads to a match that it adds at the very end, and may take every tenth message on the way. */
async function scan(queue: Queue, path: Path, depth: number, takesTenth: boolean): Promise<Scan> {
  const last = queue.sent
  const tenth = takesTenth ? depth / 10 : 0
  await queue.send(1, () => `last ${last}`)
  const kinds = [`last ${last}`, ...(takesTenth ? ['0'] : [])]
  await using worker = await Worker.spawn(queue, { strategy: 'selector', kinds, weighAt: last }, path)
  await worker.start()
  const isInTime = await holdsWithin(() => worker.taken.length > tenth, LONGEST_SCAN)
  const time = worker.times.latest - worker.times.start
  const { delivered, liveMemory, peakMemory } = await worker.ask(isInTime ? 'stop' : 'report')
  const expected = [...Array.from({ length: tenth }, (_, at) => at * 10), last]
  deepEqual(worker.taken, expected.slice(0, worker.taken.length))
  queue.taken += worker.taken.length
  if (isInTime) await queue.expectDepth(queue.sent - queue.taken)
  return { path, depth, progress: isInTime ? 1 : delivered / (depth + 1), time, liveMemory, peakMemory }
}

/** A scan that takes only the last leaves the queue as it was, so the clients of one type of queue take turns on it. */
async function scansToLast(paths: Path[], depth: number, bytes: number): Promise<Scan[]> {
  const scans: Scan[] = []
  for (const type of new Set(paths.map((path) => path.type))) {
    const own = paths.filter((path) => path.type === type)
    await using queue = await filled(own[0] as Path, depth, bytes)
    for (const path of own) scans.push(await scan(queue, path, depth, false))
  }
  return scans
}

async function scansOfTenth(paths: Path[], depth: number, bytes: number): Promise<Scan[]> {
  const scans: Scan[] = []
  for (const path of paths) {
    await using queue = await filled(path, depth, bytes)
    scans.push(await scan(queue, path, depth, true))
  }
  return scans
}

const describe = ({ progress, time, liveMemory }: Scan): string =>
  progress < 1 ? `${percent(progress)} read` : `${elapsed(time)}, ${size(liveMemory)}`

const costOf = ({ progress, time, depth }: Scan): number => (progress < 1 ? Infinity : time / depth)

async function rowsByDepth(matches: string, scanAll: typeof scansToLast): Promise<string[][]> {
  const all: Scan[] = []
  for (const depth of DEPTHS) {
    const isHopeless = (path: Path) =>
      costOf(all.findLast((scan) => scan.path === path) as Scan) * depth > 2 * LONGEST_SCAN
    all.push(
      ...(await scanAll(
        SHARED.filter((path) => depth === DEPTHS[0] || !isHopeless(path)),
        depth,
        100,
      )),
    )
  }
  return SHARED.map((path) => {
    const scans = DEPTHS.map((depth) => all.find((scan) => scan.path === path && scan.depth === depth))
    const [shallow, deep] = [scans[0] as Scan, scans.at(-1)]
    const growth = deep ? costOf(deep) / costOf(shallow) : Infinity
    const cells = scans.map((scan) => (scan ? describe(scan) : 'too slow to try'))
    return [
      path.label,
      matches,
      ...cells,
      judged(Number.isFinite(growth) ? times(growth) : 'unknown', growth <= LINEAR),
    ]
  })
}

export const run: Section = async () => {
  const rows = [...(await rowsByDepth('the last', scansToLast)), ...(await rowsByDepth('a tenth', scansOfTenth))]
  const [overAmqp, overStomp] = [false, true].map((is) =>
    SHARED.filter(({ protocol }) => (protocol === 'stomp') === is),
  )
  const large = [
    ...(await scansToLast(overAmqp as Path[], LARGE.depth, LARGE.bytes)),
    ...(await scansToLast(overStomp as Path[], LARGE.depthOverStomp, LARGE.bytes)),
  ].map((scan) => [
    scan.path.label,
    exactly(scan.depth),
    describe(scan),
    judged(size(scan.peakMemory), scan.peakMemory <= BOUNDED),
  ])
  return {
    markdown: `Time to the last match, and live memory there. Goal: the time for each message grows by no more than ${times(LINEAR)} from the first depth to the last. A scan is given up after ${elapsed(LONGEST_SCAN)}.

${table(['Client, queue', 'Matches', ...DEPTHS.map(exactly), 'Growth'], rows)}

One match behind bodies of ${size(LARGE.bytes)}. Goal: the process grows by no more than ${size(BOUNDED)}.

${table(['Client, queue', 'Bodies', 'Time, live memory', 'Growth of the process'], large)}`,
  }
}
