import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import type { Selector } from 'jms-selector'
import type { Plan } from 'jms-selector/stompjs'
import type { BrokerDetails } from 'jms-selector/testing'
import type { Connect, Destination, Message } from './clients/messaging.ts'

export interface Scenario {
  title: string
  /** Throws if a consumer gets the wrong messages. */
  run(stage: Stage): Promise<void>
}

export interface Consumer {
  name: string
  selector: string | Selector | undefined
  plan: Plan
  /** The bodies that its handler got, sorted. */
  got: string[]
}

const PATIENCE_SECONDS = 30
const LAST = 'the end of the queue'

/** Runs producers and consumers through one client on one broker, and records who got what. */
export class Stage {
  readonly consumers: Consumer[] = []
  readonly #connect: () => ReturnType<Connect>
  readonly #arrivals = new EventEmitter()
  readonly #closers: (() => Promise<void>)[] = []

  constructor(broker: BrokerDetails, connect: Connect) {
    this.#connect = () => connect(broker)
  }

  queue = (name: string): Destination => ({ kind: 'queue', name: `${name}-${randomUUID()}` })
  topic = (name: string): Destination => ({ ...this.queue(name), kind: 'topic' })

  async send(to: Destination, messages: Message[]): Promise<void> {
    const producer = await this.#connect()
    try {
      for (const message of messages) await producer.send(to, message)
    } finally {
      await producer.close()
    }
  }

  /** Starts a consumer on a connection of its own, as if it were a separate program. */
  async consumer(name: string, from: Destination, selector?: string | Selector): Promise<Consumer> {
    const got: string[] = []
    const connection = await this.#connect()
    this.#closers.push(() => connection.close())
    const subscription = await connection.subscribe(from, selector, (body) => {
      got.push(body)
      got.sort(new Intl.Collator('en', { numeric: true }).compare)
      this.#arrivals.emit('message')
    })
    this.#closers.push(async () => subscription[Symbol.asyncDispose]())
    const consumer = { name, selector, plan: await subscription.ready, got }
    this.consumers.push(consumer)
    return consumer
  }

  /** Waits until the consumers have had this many messages between them, and then stops them. */
  async stopAfter(count: number): Promise<void> {
    await this.#until(() => this.consumers.flatMap(({ got }) => got).length >= count, `${count} messages`)
    await this.close()
  }

  /** Takes what is still in a queue, with a consumer that has no selector. */
  async leftIn(queue: Destination): Promise<string[]> {
    await this.send(queue, [{ body: LAST, priority: 0 }])
    const { got } = await this.consumer('left in the queue', queue)
    await this.#until(() => got.includes(LAST), LAST)
    await this.close()
    got.splice(got.indexOf(LAST), 1)
    return got
  }

  async close(): Promise<void> {
    for (const close of this.#closers.splice(0).reverse()) await close()
  }

  async #until(isDone: () => boolean, awaited: string): Promise<void> {
    const signal = AbortSignal.timeout(PATIENCE_SECONDS * 1000)
    while (!isDone()) {
      await once(this.#arrivals, 'message', { signal }).catch(() => {
        throw new Error(`Waited ${PATIENCE_SECONDS} s for ${awaited}`)
      })
    }
  }
}
