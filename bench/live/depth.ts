import { deepEqual, equal } from 'node:assert/strict'
import { elapsed, exactly, judged, type Section, size, table, times } from '../support/report.ts'
import { type Path, SHARED } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { TIME_LIMIT } from './support/until.ts'
import { Worker } from './support/worker.ts'

const DEPTHS = [20_000, 50_000, 200_000]
const LARGE = { depth: 2000, bytes: 1e6 }
/** How much the time for each message may grow from the shallowest queue to the deepest. */
const LINEAR = 1.5
const BOUNDED = 250e6

interface Scan {
  path: Path
  matches: string
  depth: number
  time: number
  liveMemory: number
  peakMemory: number
}

/** Reads to a match at the very end, taking a tenth on the way if given its kind. It leaves the queue as deep as it was. */
async function scan(queue: Queue, path: Path, depth: number, tenth?: number): Promise<Scan> {
  const last = queue.sent
  const taken = tenth === undefined ? 0 : depth / 10
  await queue.send(1, () => 'last')
  const kinds = tenth === undefined ? ['last'] : ['last', `${tenth}`]
  await using worker = await Worker.spawn(queue, { strategy: 'selector', kinds, weighAt: last }, path)
  await worker.start()
  const time = await worker.takes(taken + 1)
  const { liveMemory, peakMemory } = await worker.ask('stop')
  equal(new Set(worker.taken).size, taken + 1)
  deepEqual(
    worker.taken.filter((n) => n % 10 !== tenth && n !== last),
    [],
  )
  await queue.expectDepth(depth - taken)
  await queue.send(taken, () => 'filler')
  return { path, matches: taken ? 'a tenth' : 'the last', depth, time, liveMemory, peakMemory }
}

/** Filling takes longer than reading, so the clients of one type of queue take turns on the same one. */
async function scanAll(depth: number, bytes: number, withTenths: boolean): Promise<Scan[]> {
  const scans: Scan[] = []
  for (const type of ['classic', 'quorum']) {
    const paths = SHARED.filter((path) => path.type === type)
    await using queue = await Queue.create(paths[0] as Path, { bytes })
    await queue.send(depth, (n) => n % 10)
    for (const path of paths) scans.push(await scan(queue, path, depth))
    if (withTenths) for (const [tenth, path] of paths.entries()) scans.push(await scan(queue, path, depth, tenth))
  }
  return scans.sort((a, b) => SHARED.indexOf(a.path) - SHARED.indexOf(b.path))
}

export const run: Section = async () => {
  const byDepth: Scan[][] = []
  for (const depth of DEPTHS) byDepth.push(await scanAll(depth, 100, true))
  const rows = (byDepth[0] as Scan[]).map((shallow, row) => {
    const scans = byDepth.map((all) => all[row] as Scan)
    const deep = scans.at(-1) as Scan
    const growth = deep.time / deep.depth / (shallow.time / shallow.depth)
    const cells = scans.map(({ time, liveMemory }) => `${elapsed(time)}, ${size(liveMemory)}`)
    return [shallow.path.label, shallow.matches, ...cells, judged(times(growth), growth <= LINEAR)]
  })
  const large = (await scanAll(LARGE.depth, LARGE.bytes, false)).map(({ path, time, liveMemory, peakMemory }) => [
    path.label,
    elapsed(time),
    size(liveMemory),
    judged(size(peakMemory), peakMemory <= BOUNDED),
  ])
  return {
    markdown: `Time to the last match, and live memory there. Goal: the time for each message grows by no more than ${times(LINEAR)} from the first depth to the last. A scan that takes over ${elapsed(TIME_LIMIT)} fails the benchmark.

${table(['Client, queue', 'Matches', ...DEPTHS.map(exactly), 'Growth'], rows)}

One match behind ${exactly(LARGE.depth)} bodies of ${size(LARGE.bytes)}. Goal: the process grows by no more than ${size(BOUNDED)}.

${table(['Client, queue', 'Time', 'Live memory', 'Growth of the process'], large)}`,
  }
}
