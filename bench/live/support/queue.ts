import type { Destination } from '../../../integration/tests/support/destinations.ts'
import type { LiveBroker } from '../../../integration/tests/support/live-broker.ts'
import { liveBroker } from './brokers.ts'
import type { Path } from './paths.ts'
import { until } from './until.ts'

const BATCH = { messages: 5000, bytes: 32e6 }

export interface Bodies {
  /** Default: 1,024. */
  bytes?: number
  /** Default: true. */
  isPersistent?: boolean
}

/** A queue of its own, whose messages have their number as `n` and their kind as `k`. Disposing of it deletes it. */
export class Queue implements AsyncDisposable {
  readonly live: LiveBroker
  readonly path: Path
  readonly destination: Destination
  /** How many messages it has been sent, and so the number of the next. */
  sent = 0
  readonly #bodies: Bodies

  private constructor(live: LiveBroker, path: Path, destination: Destination, bodies: Bodies) {
    this.live = live
    this.path = path
    this.destination = destination
    this.#bodies = bodies
  }

  static async create(path: Path, bodies: Bodies = {}): Promise<Queue> {
    const live = liveBroker(path.broker)
    return new Queue(live, path, await live.queue({ type: path.type }), bodies)
  }

  /** Resolves once the broker has confirmed them all. */
  async send(count: number, kindOf: (number: number) => unknown): Promise<void> {
    const { bytes = 1024, isPersistent = true } = this.#bodies
    const by = this.path.broker === 'rabbitmq' ? 'amqp091' : this.path.protocol
    const headers = { JMSDeliveryMode: isPersistent ? 'PERSISTENT' : 'NON_PERSISTENT' } as const
    for (const end = this.sent + count; this.sent < end; ) {
      const length = Math.min(end - this.sent, BATCH.messages, Math.ceil(BATCH.bytes / bytes))
      const batch = Array.from({ length }, () => {
        const n = this.sent++
        return { body: `${n}`.padEnd(bytes), headers, properties: { n: `${n}`, k: `${kindOf(n)}` } }
      })
      await this.live.publish(by, this.destination, batch)
    }
  }

  /** Takes what is left, and gives the numbers. */
  async drain(): Promise<number[]> {
    return (await this.live.drain(this.destination)).map(Number)
  }

  /** Waits until RabbitMQ has exactly this many messages ready. */
  async expectDepth(depth: number): Promise<void> {
    const channel = await this.live.channel()
    const isThere = async () => (await channel.checkQueue(this.destination.name)).messageCount === depth
    await until(isThere, `a depth of ${depth} for ${this.path.label}`)
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.live.close()
  }
}
