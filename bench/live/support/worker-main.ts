// A consumer in a process of its own. It prints the number of each message that it takes, before acknowledging it.
import type { Destination } from '../../../integration/tests/support/destinations.ts'
import type { Counters } from '../../../src/consume/index.ts'
import { liveHeap } from '../../support/measure.ts'
import { connect, type Outcome, type Setup } from './clients.ts'

export interface Job {
  /** The kinds that it wants. Default: all. */
  kinds?: string[]
  /** A selector, or a bare client that acknowledges, requeues or holds what it does not want. */
  strategy: 'selector' | 'drop' | 'requeue' | 'hold'
  maxHold?: number
  /** Default: 100. */
  prefetch?: number
  /** The message at which to measure the live memory. */
  weighAt?: number
}

export interface Status extends Pick<Counters, 'delivered' | 'held' | 'givenBack'> {
  /** Milliseconds of processor time, and of the clock. */
  cpu: number
  now: number
  /** Bytes more than before subscribing: alive at `weighAt`, and resident at the peak. */
  liveMemory: number
  peakMemory: number
}

export type Command = 'start' | 'report' | 'stop'

export type Orders = Job & Pick<Setup, 'broker' | 'protocol'> & { destination: Destination }

const BY_HAND = { drop: 'accept', requeue: 'requeue', hold: 'hold' } as const

const { kinds, strategy, maxHold, weighAt, destination, ...setup }: Orders = JSON.parse(process.argv[2] as string)
const client = await connect({ prefetch: 100, ...setup, isWrapped: strategy === 'selector' })
const weigh = (): number => liveHeap() + process.memoryUsage().arrayBuffers
const before = { live: weigh(), resident: process.memoryUsage.rss() }
const byHand = { delivered: 0, held: 0, givenBack: 0 }
let counters: typeof byHand = byHand
let liveMemory = 0

function handle({ n, k }: Record<string, unknown>): Outcome {
  byHand.delivered++
  if (strategy !== 'selector' && kinds && !kinds.includes(k as string)) return BY_HAND[strategy]
  process.stdout.write(`${n}\n`)
  if (Number(n) === weighAt) liveMemory = weigh() - before.live
  return 'accept'
}

function status(): Status {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
  const cpu = (userCPUTime + systemCPUTime) / 1000
  return { ...counters, cpu, now: performance.now(), liveMemory, peakMemory: maxRSS * 1024 - before.resident }
}

process.on('message', async (command: Command) => {
  if (command === 'start') {
    const options = strategy === 'selector' ? { selector: `k IN ('${kinds?.join("', '")}')`, maxHold } : undefined
    counters = (await client.subscribe(destination, handle, options))?.counters ?? byHand
  } else if (command === 'stop') await client[Symbol.asyncDispose]()
  process.send?.(status())
})
process.on('disconnect', () => process.exit())
process.send?.(status())
