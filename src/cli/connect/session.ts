import type { Broker, Peer } from '../../brokers/broker.ts'
import { recognise } from '../../brokers/index.ts'
import { ignore } from '../../consume/alarm.ts'
import { messageOf } from '../../consume/errors.ts'
import type { SelectorOptions } from '../../consume/index.ts'
import { Failure } from '../exit.ts'
import { PROTOCOL_NAMES } from '../protocols.ts'
import type { Address } from './address.ts'
import { cannotConnect } from './cannot-connect.ts'

/** Rejects with the reason of the first signal to abort. */
export function abortable<T>(promise: Promise<T>, ...signals: AbortSignal[]): Promise<T> {
  const done = new AbortController()
  return new Promise<T>((resolve, reject) => {
    promise.then(resolve, reject)
    for (const signal of signals) {
      if (signal.aborted) reject(signal.reason)
      else signal.addEventListener('abort', () => reject(signal.reason), { signal: done.signal })
    }
  }).finally(() => done.abort())
}

/** The broker said no to something, in these words. */
export class Refusal extends Failure {
  readonly said: string

  constructor(said: string) {
    const brief = said
      .trim()
      .replace(/\s*\n\s*/g, ' ')
      .slice(0, 300)
    super('broker', `the broker refused: ${brief}`)
    this.said = brief
  }
}

/** A connection on which no wait outlasts the connection, the user's patience or a Ctrl-C. */
export abstract class Session {
  readonly address: Address
  peer: Peer
  readonly #stop: AbortSignal
  readonly #lost = new AbortController()
  readonly #undoing: (() => Promise<unknown>)[] = []
  #state: 'opening' | 'open' | 'closing' = 'opening'

  constructor(address: Address, stop: AbortSignal) {
    this.address = address
    this.peer = { protocol: address.protocol }
    this.#stop = stop
  }

  get broker(): Broker {
    return recognise(this.peer)
  }

  /** For the wrapped client. The command tells of warnings itself. */
  get libraryOptions(): SelectorOptions {
    return { logger: { debug: ignore, warn: ignore, error: ignore }, onError: this.fail }
  }

  /** Connects, does the work, and closes whatever comes of it. */
  async use<T>(work: (session: this) => Promise<T>): Promise<T> {
    this.#stop.throwIfAborted()
    this.peer = { ...this.peer, ...(await this.answer(this.connect()).catch((error) => this.#failToOpen(error))) }
    this.#state = 'open'
    this.onClose(() => this.disconnect())
    try {
      return await work(this)
    } catch (error) {
      throw error instanceof Failure || this.#stop.aborted ? error : new Failure('broker', messageOf(error))
    } finally {
      this.#state = 'closing'
      for (const undo of this.#undoing.reverse()) await this.answer(Promise.resolve().then(undo)).catch(ignore)
    }
  }

  /** Runs before the connection closes, last first. */
  onClose(undo: () => Promise<unknown>): void {
    this.#undoing.push(undo)
  }

  /** Waits for as long as it takes. Closing goes on after a Ctrl-C. */
  wait<T>(promise: Promise<T>): Promise<T> {
    return abortable(promise, this.#lost.signal, ...(this.#state === 'closing' ? [] : [this.#stop]))
  }

  /** Waits for something that the broker should answer at once. */
  answer<T>(promise: Promise<T>): Promise<T> {
    const { shown, patience, protocol } = this.address
    const doubt = this.#state === 'opening' ? `. Is that its ${PROTOCOL_NAMES[protocol]} port?` : ''
    let timer: NodeJS.Timeout
    const silence = new Promise<never>((_, reject) => {
      const fail = () => reject(new Failure('broker', `${shown} did not answer within ${patience} s${doubt}`))
      timer = setTimeout(fail, patience * 1000)
    })
    return this.wait(Promise.race([promise, silence])).finally(() => clearTimeout(timer))
  }

  /** Waits so many milliseconds, or until `sooner` resolves. */
  pause(milliseconds: number, sooner?: Promise<unknown>): Promise<unknown> {
    let timer: NodeJS.Timeout
    const over = new Promise((resolve) => {
      timer = setTimeout(resolve, milliseconds)
      sooner?.then(resolve)
    })
    return this.wait(over).finally(() => clearTimeout(timer))
  }

  /** Waits until the command is stopped. */
  forever(): Promise<never> {
    return this.wait(new Promise(() => {}))
  }

  /** Fails every wait, from now on. */
  readonly fail = (error?: unknown): void => {
    if (this.#state === 'opening' || error instanceof Failure) this.#lost.abort(error ?? new Error('it hung up'))
    else {
      const cause = error ? `: ${messageOf(error)}` : ''
      this.#lost.abort(new Failure('broker', `the connection to ${this.address.shown} ended${cause}`))
    }
  }

  /** Resolves with what the server says of itself. */
  protected abstract connect(): Promise<Omit<Peer, 'protocol'>>

  protected abstract disconnect(): Promise<unknown>

  #failToOpen(error: unknown): never {
    if (this.#stop.aborted || (error instanceof Failure && !(error instanceof Refusal))) throw error
    throw cannotConnect(
      this.address,
      error instanceof Refusal ? error.said : messageOf(error),
      `${(error as NodeJS.ErrnoException).code}`,
    )
  }
}
