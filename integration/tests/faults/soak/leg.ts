import type { Broker } from '../../../launcher/index.ts'
import type { Taken } from '../../support/live.ts'
import type { Verdict } from '../support/audit.ts'
import type { Path } from '../support/paths.ts'
import { Trial } from '../support/trial.ts'
import { FAULTS, type Fault, type Stage } from './faults.ts'

const BATCH = 200
/** Sending waits while the handlers are this far behind. */
const MOST_BEHIND = 2000
/** So many messages are selected by nobody, and have to be in the queue at the end. */
const UNSELECTED = 100
const HEAP_SAMPLES = 5

export interface Leg {
  path: Path
  messages: number
  faults: Fault[]
}

export interface Outcome extends Verdict {
  sent: number
  /** Subscriptions that failed, and so stopped for another reason than their connection's end. */
  failures: string[]
  /** Bytes in use after a collection, at even steps through the messages. */
  heap: number[]
}

/** Sends numbered messages down one path to two consumers with disjoint selectors, with faults at even steps. */
export async function runLeg(
  { path, messages, faults }: Leg,
  broker: Broker,
  random: Stage['random'],
): Promise<Outcome> {
  const every = Math.ceil(messages / UNSELECTED)
  const kindOf = (number: number) => (number % every === every - 1 ? 'nobody' : `${number % 2}`)
  const trial = await Trial.start(path, broker, { size: messages, kindOf })
  try {
    const stage = { trial, random, restartBroker: broker.restart, ...(await startConsumers(trial)) }
    const heap: number[] = []
    const reach = async (share: number) => {
      for (let { sent } = trial; sent < messages * share; { sent } = trial) {
        await trial.until('more to be sent', () => trial.sent > sent)
      }
    }

    async function send(): Promise<void> {
      while (trial.sent < messages) {
        await trial.until('the handlers to catch up', () => trial.audit.owed('0', '1') < MOST_BEHIND)
        await trial.send(Math.min(BATCH, messages - trial.sent))
      }
    }
    async function inject(): Promise<void> {
      for (const [index, fault] of faults.entries()) {
        await reach((index + 1) / (faults.length + 1))
        await FAULTS[fault](stage)
      }
    }
    async function sample(): Promise<void> {
      for (let step = 1; step <= HEAP_SAMPLES; step++) {
        await reach(step / HEAP_SAMPLES)
        globalThis.gc?.()
        heap.push(process.memoryUsage().heapUsed)
      }
    }
    await Promise.all([send(), inject(), sample()])
    // What a STOMP handler threw on comes again only on the next connection.
    await stage.replaceClient()
    await trial.catchUp().catch(async () => {
      trial.failures.push('It stopped delivering')
      // What a new consumer does not get either is lost.
      await stage.replaceProcess()
      await trial.catchUp().catch(() => {})
    })
    return { ...(await trial.verdict()), sent: trial.sent, failures: trial.failures, heap }
  } finally {
    await trial.close()
  }
}

async function startConsumers(trial: Trial): Promise<Pick<Stage, 'replaceProcess' | 'replaceClient' | 'throwOnce'>> {
  let isToThrow = false
  const handle = ({ ack }: Taken) => {
    if (!isToThrow) return ack()
    isToThrow = false
    throw new Error('thrown by the handler')
  }
  let client = trial.consume('0', { handle })
  let child = trial.spawn('1')
  await trial.until('both subscriptions', () => trial.plans >= 2)
  return {
    async replaceProcess() {
      await child.kill()
      child = trial.spawn('1')
    },
    async replaceClient() {
      await client.close()
      client = trial.consume('0', { handle })
    },
    throwOnce() {
      isToThrow = true
    },
  }
}
