import { once } from 'node:events'
import type { Message, Source } from 'rhea'
import { deferred, ignore } from '../../src/consume/alarm.ts'
import type { Settings } from '../../src/consume/options.ts'
import { type Consumer, type Fate, NO_SELECTOR, Subscription } from '../../src/consume/subscription.ts'
import { isTerminus, type RawReceiver, stayClosed } from './internals.ts'
import { toError } from './own-session.ts'

/** The user's receiver on a wrapped connection. */
export abstract class Link {
  readonly subscription: Subscription<Message>
  protected readonly receiver: RawReceiver
  protected source: Source
  protected readonly closing = deferred()

  constructor(receiver: RawReceiver, settings: Settings, consumer: Consumer<Message>) {
    this.receiver = receiver
    this.source = (receiver.options.source ?? {}) as Source
    this.subscription = new Subscription(settings, this.source.address ?? '', consumer)
    receiver.observers.on('receiver_close', () => {
      void this.subscription.close(receiver.error && toError(receiver.error))
      this.closing.resolve()
    })
  }

  get closed(): Promise<void> {
    return this.closing.promise
  }

  /** Ends the link, but keeps a durable subscription. */
  async dispose(): Promise<void> {
    const { receiver } = this
    stayClosed(receiver)
    if (receiver.state.local_open || receiver.state.was_open) receiver[this.source.durable ? 'detach' : 'close']()
    // rhea would attach it again on the next connection.
    receiver.state.was_open = false
    await (receiver.connection.is_open() ? this.closed : this.subscription.close())
  }

  /** The connection or the session is closing or lost. */
  disconnect(fate: Fate): void {
    const { state } = this.receiver
    this.subscription.disconnect(fate)
    if (fate !== 'reconnecting' || !(state.local_open || state.was_open)) this.closing.resolve()
  }
}

/** With no selector it is only watched. */
export class PlainLink extends Link {
  constructor(receiver: RawReceiver, settings: Settings) {
    super(receiver, settings, { handle: ignore, end: ignore, report: ignore })
    receiver.observers.on('message', () => this.subscription.countSelected())
    receiver.observers.on('receiver_open', () => isTerminus(receiver.source) && this.subscription.accepted(NO_SELECTOR))
  }

  override async dispose(): Promise<void> {
    // Artemis answers neither an attach nor a detach that comes straight after it.
    if (this.receiver.connection.is_open() && !this.receiver.state.remote_open) {
      await Promise.race([once(this.receiver.observers, 'receiver_open'), this.closed])
    }
    await super.dispose()
  }
}
