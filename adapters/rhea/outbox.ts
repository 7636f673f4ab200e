import type { Delivery, Message, Sender, TerminusOptions } from 'rhea'
import { type Deferred, deferred } from '../../src/consume/alarm.ts'
import type { RawConnection } from './internals.ts'
import { OwnSession } from './own-session.ts'

/** Sends to one target as credit allows, and tells of each message whether the broker took it. */
export class Outbox {
  readonly opened: Promise<void>
  readonly #session: OwnSession
  readonly #sender: Sender
  readonly #queued = new Map<Deferred<boolean>, Message | Buffer>()
  readonly #sent = new Map<Delivery, Deferred<boolean>>()
  #failure: Error | undefined

  constructor(connection: RawConnection, target: TerminusOptions | string) {
    const session = new OwnSession(connection)
    this.#session = session
    this.#sender = session.openSender({ target })
    this.opened = session.attached(this.#sender)
    this.opened.catch(() => {})
    session.listen = (event, { delivery }) => {
      if (delivery && event !== 'settled') {
        this.#sent.get(delivery)?.resolve(event === 'accepted')
        this.#sent.delete(delivery)
      }
      this.#pump()
    }
    session.next('failure').catch((error: Error) => {
      this.#failure = error
      for (const waiter of [...this.#queued.keys(), ...this.#sent.values()]) waiter.reject(error)
    })
  }

  get isUsable(): boolean {
    return this.#session.isUsable
  }

  /** Takes a message or its encoded form. */
  send(message: Message | Buffer): Promise<boolean> {
    if (this.#failure) return Promise.reject(this.#failure)
    const waiter = deferred<boolean>()
    this.#queued.set(waiter, message)
    this.#pump()
    return waiter.promise
  }

  close(): Promise<void> {
    return this.#session.close()
  }

  #pump(): void {
    for (const [waiter, message] of this.#queued) {
      if (!this.#sender.sendable() || !this.isUsable) return
      this.#queued.delete(waiter)
      try {
        this.#sent.set(
          Buffer.isBuffer(message) ? this.#sender.send(message, undefined, 0) : this.#sender.send(message),
          waiter,
        )
      } catch (error) {
        waiter.reject(error)
      }
    }
  }
}

/** The outboxes of one owner, opened as they are needed. */
export class Outboxes {
  readonly #connection: RawConnection
  readonly #open = new Map<string, Outbox>()

  constructor(connection: RawConnection) {
    this.#connection = connection
  }

  to(target: TerminusOptions | string): Outbox {
    const key = JSON.stringify(target)
    let outbox = this.#open.get(key)
    if (!outbox?.isUsable) {
      void outbox?.close()
      outbox = new Outbox(this.#connection, target)
      this.#open.set(key, outbox)
    }
    return outbox
  }

  async close(): Promise<void> {
    const closing = [...this.#open.values()].map((outbox) => outbox.close())
    this.#open.clear()
    await Promise.all(closing)
  }
}
