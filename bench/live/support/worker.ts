import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { bundle } from '../../support/built.ts'
import type { Queue } from './queue.ts'
import { TIME_LIMIT, until } from './until.ts'
import type { Command, Job, Orders, Status } from './worker-main.ts'

const MAIN = join(await bundle({ main: 'bench/live/support/worker-main.ts' }), 'main.mjs')

/** A consumer in a process of its own. Disposing of it kills the process. */
export class Worker implements AsyncDisposable {
  /** The numbers of the messages that it has taken. */
  readonly taken: number[] = []
  /** When it was told to subscribe, and when it took its first and its latest message. */
  readonly times = { start: NaN, first: NaN, latest: NaN }
  readonly #process: ChildProcess
  readonly #exited: Promise<unknown>
  readonly #label: string

  private constructor(orders: Orders, label: string) {
    this.#label = label
    this.#process = fork(MAIN, [JSON.stringify(orders)], { execArgv: [], stdio: ['ignore', 'pipe', 'inherit', 'ipc'] })
    this.#exited = once(this.#process, 'close')
    createInterface(this.#process.stdout as Readable).on('line', (line) => {
      this.times.latest = performance.now()
      if (this.taken.push(Number(line)) === 1) this.times.first = this.times.latest
    })
  }

  /** Resolves once it is connected. It subscribes at `start`. */
  static async spawn({ live, destination, path }: Queue, job: Job): Promise<Worker> {
    const { protocol, label } = path
    const worker = new Worker({ ...job, broker: live.details, protocol, destination }, label)
    await worker.#answer()
    return worker
  }

  start(): Promise<Status> {
    this.times.start = performance.now()
    return this.ask('start')
  }

  ask(command: Command): Promise<Status> {
    this.#process.send(command)
    return this.#answer()
  }

  /** Waits until it has taken this many, and gives the milliseconds from `start` to the last. */
  async takes(count: number): Promise<number> {
    await until(() => this.taken.length >= count, `${count} messages over ${this.#label}`)
    return this.times.latest - this.times.start
  }

  async reaches(isThere: (status: Status) => boolean): Promise<void> {
    await until(async () => isThere(await this.ask('report')), `${isThere} over ${this.#label}`)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#process.kill('SIGKILL')
    await this.#exited
  }

  async #answer(): Promise<Status> {
    const [status] = await Promise.race([
      once(this.#process, 'message', { signal: AbortSignal.timeout(TIME_LIMIT) }),
      this.#exited.then(() => Promise.reject(new Error(`The consumer over ${this.#label} has ended`))),
    ])
    return status
  }
}
