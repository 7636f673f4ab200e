import type { IMessage, StompHeaders } from '@stomp/stompjs'
import { ignore } from '../../src/consume/alarm.ts'
import type { Subscription } from '../../src/consume/subscription.ts'
import type { StompConnection } from './connection.ts'
import { InlineLane, type StompDelivery } from './lane.ts'

export type Verb = 'ack' | 'nack'

/** Carries out the user's ack mode and transactions for messages that we subscribed to one by one. */
export class Acknowledgements {
  readonly #connection: StompConnection
  /** By transaction: what committing it settles. */
  readonly #uncommitted = new Map<string, (() => void)[]>()
  /** Resolves once the commits so far have taken effect. Absent when none is waiting. */
  committing: Promise<void> | undefined

  constructor(connection: StompConnection) {
    this.#connection = connection
  }

  /** Makes a message's own `ack` and `nack` come here. */
  adopt(subscription: Subscription<IMessage>, delivery: StompDelivery, mode: string): void {
    const { message } = delivery
    if (mode === 'auto') {
      subscription.settle(delivery, accept)
      message.ack = message.nack = ignore
    } else {
      message.ack = (headers) => this.settle(subscription, delivery, mode, 'ack', headers)
      message.nack = (headers) => this.settle(subscription, delivery, mode, 'nack', headers)
    }
  }

  settle(
    subscription: Subscription<IMessage>,
    last: StompDelivery,
    mode: string,
    verb: Verb,
    given: StompHeaders = {},
  ): void {
    const { receipt, transaction, ...headers } = given
    const covered = mode === 'client' ? upTo(subscription, last) : [last]
    const settleAll = (how: (delivery: StompDelivery) => void) => {
      for (const delivery of covered) subscription.settle(delivery, how)
    }
    const send = (delivery: StompDelivery) => delivery.send(verb, headers)
    if (transaction === undefined) settleAll(send)
    else {
      // Only the user's own connection can be part of their transaction.
      const isInline = last.lane instanceof InlineLane
      if (isInline) for (const delivery of covered) delivery.send(verb, { ...headers, transaction })
      const waiting = this.#uncommitted.get(transaction) ?? []
      waiting.push(() => settleAll(isInline ? ignore : send))
      this.#uncommitted.set(transaction, waiting)
    }
    this.#connection.askForReceipt(receipt)
  }

  /** Call it after sending COMMIT or ABORT. A commit that fails leaves the messages unacknowledged. */
  endTransaction(transaction: string, isCommitted: boolean): void {
    const waiting = this.#uncommitted.get(transaction)
    this.#uncommitted.delete(transaction)
    if (!waiting || !isCommitted) return
    const committing = this.#connection.roundTrip().then(() => {
      for (const settle of waiting) settle()
    }, ignore)
    this.committing = committing
    void committing.then(() => {
      if (this.committing === committing) this.committing = undefined
    })
  }

  clear(): void {
    this.#uncommitted.clear()
  }
}

const accept = (delivery: StompDelivery): void => delivery.accept()

function upTo({ running }: Subscription<IMessage>, last: StompDelivery): StompDelivery[] {
  const covered: StompDelivery[] = []
  if (!running.has(last)) return covered
  for (const delivery of running) {
    covered.push(delivery as StompDelivery)
    if (delivery === last) break
  }
  return covered
}
