import { setTimeout as delay } from 'node:timers/promises'
import type { Plan } from 'jms-selector/rhea'
import type { BrokerDetails } from '../../../launcher/index.ts'
import { type Destination, LiveBroker, numbered, type Taken, uniqueName } from '../../support/live.ts'
import { Audit, type Verdict } from './audit.ts'
import { type Consumer, type ConsumerSpec, type Listeners, startConsumer } from './consumer.ts'
import { type ConsumerProcess, type ProcessSpec, type Report, spawnConsumer } from './consumer-process.ts'
import type { Path } from './paths.ts'
import { TcpProxy } from './proxy.ts'

const PATIENCE = 120_000
const POLL = 10
const RETRY_DELAY = 200
const QUORUM_QUEUE_SAVED = 6000
/** A queue on Classic starves its consumers behind 200 messages that none of them selects. */
const MOST_UNSELECTED_ON_CLASSIC = 150

export interface TrialOptions {
  /** The most messages that it will send. */
  size?: number
  /** Default: every third message is of kind `1`, and the others of kind `0`. */
  kindOf?(number: number): string
}

type Tuning = Partial<ConsumerSpec['options']> & Pick<ConsumerSpec, 'isImpatient'>

/** Numbered messages on one path, consumers of them behind a proxy, and the account of what became of each. */
export class Trial {
  readonly path: Path
  readonly live: LiveBroker
  readonly proxy: TcpProxy
  readonly destination: Destination
  readonly audit: Audit
  /** The latest plan, and how many there have been. */
  plan: Plan | undefined
  plans = 0
  handled = 0
  sent = 0
  readonly failures: string[] = []
  readonly #began = performance.now()
  readonly #name = uniqueName('durable')
  readonly #selected = new Set<string>()
  readonly #closers: (() => Promise<unknown>)[] = []
  #isLoading = false
  #loading: Promise<void> | undefined

  private constructor(path: Path, live: LiveBroker, proxy: TcpProxy, destination: Destination, audit: Audit) {
    this.path = path
    this.live = live
    this.proxy = proxy
    this.destination = destination
    this.audit = audit
  }

  static async start(path: Path, broker: BrokerDetails, options: TrialOptions = {}): Promise<Trial> {
    const { source, protocol } = path
    const end = path.broker === 'classic' && source === 'queue' ? MOST_UNSELECTED_ON_CLASSIC * 3 : Infinity
    const { size = 1_000_000, kindOf = (number) => (number % 3 === 1 && number < end ? '1' : '0') } = options
    const live = new LiveBroker(broker)
    const destination = await (source === 'durable'
      ? live.topic()
      : live.queue(source === 'queue' ? {} : { type: source }))
    return new Trial(path, live, await TcpProxy.start(broker, protocol), destination, new Audit(size, kindOf))
  }

  /** A consumer of one kind, in this process. Unless told otherwise, it acknowledges at once. */
  consume(kind = '0', listeners: Partial<Listeners> = {}, { isImpatient = false, ...options }: Tuning = {}): Consumer {
    const { handle = (message: Taken) => message.ack() } = listeners
    const spec = this.#spec(kind)
    const consumer = startConsumer(
      { ...spec, isImpatient, options: { ...spec.options, ...options } },
      {
        planned: (plan) => this.#note(kind, { plan }),
        failed: (error) => this.#note(kind, { failure: String(error) }),
        ...listeners,
        handle: (message) =>
          handle({
            ...message,
            ack: () => {
              this.#note(kind, { handled: message.body })
              message.ack()
            },
          }),
      },
    )
    this.#closers.push(consumer.close)
    return consumer
  }

  /** A consumer of one kind, in a process of its own. */
  spawn(kind = '0', onReport?: (report: Report) => void, more?: Partial<ProcessSpec>): ConsumerProcess {
    const child = spawnConsumer({ ...this.#spec(kind), ...more }, (report) => {
      this.#note(kind, report)
      onReport?.(report)
    })
    this.#closers.push(child.kill)
    return child
  }

  /** Makes the durable subscription, on such a path, so that what is sent next is kept for it. */
  async establish(): Promise<void> {
    if (this.path.source !== 'durable') return
    const consumer = this.consume()
    await this.replanned(() => {})
    await consumer.close()
    await this.untilSocketsClose()
  }

  /** Sends the next messages, not through the proxy. As a producer would, it sends them again until the broker confirms. */
  async send(count: number): Promise<void> {
    const first = this.sent
    this.sent += count
    const by = this.path.broker === 'rabbitmq' ? 'amqp091' : 'stomp'
    const messages = numbered(count, this.audit.kindOf, first)
    for (const deadline = performance.now() + PATIENCE; ; await delay(RETRY_DELAY)) {
      try {
        await this.live.publish(by, this.destination, messages)
        break
      } catch (error) {
        if (performance.now() > deadline) throw error
      }
    }
    for (let number = first; number < first + count; number++) this.audit.confirm(number)
  }

  /** Keeps sending until the trial catches up or ends. */
  load(): void {
    this.#isLoading = true
    this.#loading = (async () => {
      for (; this.#isLoading; await delay(30)) await this.send(6)
    })()
  }

  async until(awaited: string, holds: () => unknown, patience = PATIENCE): Promise<void> {
    for (const deadline = performance.now() + patience; !holds(); await delay(POLL)) {
      if (performance.now() < deadline) continue
      const { sent, handled, plans, failures } = this
      throw new Error(`Waited in vain for ${awaited}: ${JSON.stringify({ sent, handled, plans, failures })}`)
    }
  }

  untilSocketsClose(): Promise<void> {
    return this.until('the consumers to close their sockets', () => this.proxy.connections.length === 0)
  }

  /** RabbitMQ 4.2 does not recover a quorum queue that it had only just made when it was killed. */
  async untilBrokerMayDie(): Promise<void> {
    if (this.path.source === 'quorum') await delay(Math.max(0, this.#began + QUORUM_QUEUE_SAVED - performance.now()))
  }

  /** Resolves once the handlers have had this many more messages. */
  progress(count = 10): Promise<void> {
    const target = this.handled + count
    return this.until(`${count} more messages`, () => this.handled >= target)
  }

  /** Resolves once a subscription is ready, other than those that were before the fault began. */
  async replanned(fault: () => unknown): Promise<void> {
    const { plans } = this
    await fault()
    await this.until('a fresh plan', () => this.plans > plans)
  }

  /** Stops sending, and waits for the handlers to get every match but the `excepted` number. */
  async catchUp(excepted = 0): Promise<void> {
    await this.#stopLoad()
    await this.until('every match', () => this.audit.owed(...this.#selected) === excepted)
  }

  /** Closes the consumers and looks at what is left in the queue, and in any that they forward to. */
  async verdict(...others: Destination[]): Promise<Verdict> {
    await this.#closeConsumers()
    if (this.path.source === 'durable') return this.audit.verdict((kind) => this.#selected.has(kind))
    for (const queue of [this.destination, ...others]) {
      for (const body of await this.live.drain(queue)) this.audit.see(body)
    }
    return this.audit.verdict(() => true)
  }

  async close(): Promise<void> {
    await this.#closeConsumers()
    await this.proxy.close()
    await this.live.close()
  }

  async #stopLoad(): Promise<void> {
    this.#isLoading = false
    await this.#loading
  }

  async #closeConsumers(): Promise<void> {
    await this.#stopLoad()
    await Promise.all(this.#closers.splice(0).map((close) => close()))
    await this.untilSocketsClose()
  }

  #spec(kind: string): ConsumerSpec {
    const { broker, protocol, source, where } = this.path
    this.#selected.add(kind)
    return {
      broker: this.proxy.details,
      protocol,
      destination: this.destination,
      durable: source === 'durable' ? `${this.#name}-${kind}` : undefined,
      options: { selector: `k = '${kind}'`, pushdown: where === 'client' && broker !== 'rabbitmq' ? 'never' : 'auto' },
    }
  }

  #note(kind: string, { handled, plan, failure }: Report): void {
    if (failure) this.failures.push(failure)
    if (plan) {
      this.plan = plan
      this.plans++
    }
    if (handled === undefined) return
    this.handled++
    this.audit.see(handled, kind)
  }
}
