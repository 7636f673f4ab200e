import { setTimeout as delay } from 'node:timers/promises'
import type { Trial } from '../support/trial.ts'

/** A trial under load, with a consumer in this process and another in a process of its own. */
export interface Stage {
  trial: Trial
  random(bound: number): number
  restartBroker(): Promise<void>
  /** kill -9, and a new process in its place. */
  replaceProcess(): Promise<void>
  /** Closes the client in this process, and opens another. */
  replaceClient(): Promise<void>
  throwOnce(): void
}

/** Where the connections are quiet for two seconds, it cuts between chunks. */
async function cutInChunk({ trial: { proxy }, random }: Stage, side: 'client' | 'broker'): Promise<void> {
  let chunks = random(20)
  await Promise.race([proxy.cutAt(({ from }) => from === side && chunks-- === 0), delay(2000)])
  if (!proxy.watch) return
  proxy.watch = undefined
  proxy.cut()
}

export const FAULTS = {
  'cut in a delivery': (stage) => cutInChunk(stage, 'broker'),
  'cut in an acknowledgement': (stage) => cutInChunk(stage, 'client'),
  'cut of the newest connection': ({ trial: { proxy } }) => proxy.cut((each) => each === proxy.connections.at(-1)),
  'kill -9 of a consumer': (stage) => stage.replaceProcess(),
  'close under load': (stage) => stage.replaceClient(),
  'handler throws': (stage) => stage.throwOnce(),
  'kill of the broker': ({ trial, restartBroker }) => trial.untilBrokerMayDie().then(restartBroker),
} satisfies Record<string, (stage: Stage) => unknown>

export type Fault = keyof typeof FAULTS
