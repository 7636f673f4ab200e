import type { Message, ReceiverOptions } from 'rhea'
import { ourOptions, type SelectorOptions, theirOptions, toSettings } from '../../src/consume/options.ts'
import { Subscriber } from '../../src/consume/subscribe.ts'
import { keepEncoded } from './encoded.ts'
import { type Context, nativeOf, type RawConnection, type RawReceiver, type RawSession } from './internals.ts'
import { OwnSession } from './own-session.ts'
import { SelectorLink } from './selector-link.ts'

export type SelectorReceiverOptions = ReceiverOptions & SelectorOptions

/** The receivers of one wrapped connection, on whichever of its sessions. */
export class SelectorConnectionState {
  defaults: SelectorOptions = {}
  readonly links = new Map<object, SelectorLink>()
  readonly #connection: RawConnection
  readonly #subscriber = new Subscriber<Message>()

  constructor(connection: RawConnection) {
    this.#connection = connection
    const { create_session, dispatch, close } = connection
    for (const session of Object.values(connection.local_channel_map)) this.#patch(session)
    connection.create_session = (...args) => this.#patch(create_session.apply(connection, args) as RawSession)
    // A listener would take these events from the user's listeners on the container.
    connection.dispatch = (event, context) => {
      if (event === 'connection_open') {
        for (const link of this.links.values()) link.replan()
        connection._register()
      } else if (event === 'disconnected') this.#disconnect(!(context as Context).reconnecting)
      else if (event === 'connection_close') this.#disconnect(false)
      return dispatch.call(connection, event, context)
    }
    connection.close = (error) => {
      // rhea calls this too, when the broker has closed the connection. It reconnects if that was not fatal.
      this.#disconnect(!connection.closed_with_non_fatal_error || !connection.options.reconnect)
      close.call(connection, error)
    }
  }

  #patch(session: RawSession): RawSession {
    keepEncoded(session)
    session.open_receiver = session.attach_receiver = (given) => this.#openReceiver(session, given)
    session.observers.on('session_close', () => {
      for (const [receiver, link] of this.links) {
        if ((receiver as RawReceiver).session !== session) continue
        link.disconnect(true)
        this.links.delete(receiver)
      }
    })
    return session
  }

  #openReceiver(session: RawSession, given: SelectorReceiverOptions | string | undefined): RawReceiver {
    const options = typeof given === 'string' ? { source: given } : given
    const settings = toSettings(ourOptions(this.defaults, session.get_option('receiver_options', {}), options))
    const receiver = nativeOf(session).attach_receiver.call(session, theirOptions(options)) as RawReceiver
    const link = new SelectorLink(receiver, settings, this.#subscriber)
    this.links.set(receiver, link)
    void link.subscription.released.then(() => link.gone).then(() => this.links.delete(receiver))
    return link.subscription.decorate(receiver, () => link.dispose())
  }

  #disconnect(isFinal: boolean): void {
    for (const link of this.links.values()) link.disconnect(isFinal)
    OwnSession.dropAll(this.#connection)
  }
}
