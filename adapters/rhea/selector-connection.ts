import type { Message, ReceiverOptions } from 'rhea'
import { ourOptions, type SelectorOptions, theirOptions, toSettings } from '../../src/consume/options.ts'
import { Subscriber } from '../../src/consume/subscribe.ts'
import type { Fate } from '../../src/consume/subscription.ts'
import { keepEncoded } from './encoded.ts'
import { type Context, nativeOf, type RawConnection, type RawReceiver, type RawSession } from './internals.ts'
import { type Link, PlainLink } from './link.ts'
import { OwnSession } from './own-session.ts'
import { SelectorLink } from './selector-link.ts'
import { SpareConnections } from './spare-connections.ts'

export type SelectorReceiverOptions = ReceiverOptions & SelectorOptions

/** The receivers of one wrapped connection, on whichever of its sessions. */
export class SelectorConnectionState {
  defaults: SelectorOptions = {}
  readonly links = new Map<object, Link>()
  readonly #connection: RawConnection
  readonly #subscriber = new Subscriber<Message>()

  constructor(connection: RawConnection) {
    this.#connection = connection
    const { create_session, dispatch, close, _process } = connection
    for (const session of Object.values(connection.local_channel_map)) this.#patch(session)
    connection.create_session = (...args) => this.#patch(create_session.apply(connection, args) as RawSession)
    // A listener would take these events from the user's listeners on the container.
    connection.dispatch = (event, context) => {
      if (event === 'connection_open') connection._register()
      else if (event === 'connection_close') this.#disconnect('reconnecting')
      else if (event === 'disconnected') {
        // rhea would take the start of the next connection for the rest of a frame that was cut.
        connection.frame_size = connection.previous_input = undefined
        this.#disconnect((context as Context).reconnecting ? 'reconnecting' : 'lost')
      }
      return dispatch.call(connection, event, context)
    }
    // rhea makes a system call for each frame, which costs more than all that the selectors do.
    connection._process = () => {
      const { socket } = connection
      socket?.cork?.()
      try {
        _process.call(connection)
      } finally {
        socket?.uncork?.()
      }
    }
    connection.close = (error) => {
      // rhea calls this too, when the broker has closed the connection. It reconnects if that was not fatal.
      if (!connection.closed_with_non_fatal_error) this.#disconnect(connection.remote.close ? 'lost' : 'closed')
      else this.#disconnect(connection.options.reconnect ? 'reconnecting' : 'lost')
      close.call(connection, error)
    }
  }

  #patch(session: RawSession): RawSession {
    keepEncoded(session)
    session.open_receiver = session.attach_receiver = (given) => this.#openReceiver(session, given)
    session.observers.on('session_close', () => {
      for (const [receiver, link] of this.links) {
        if ((receiver as RawReceiver).session !== session) continue
        link.disconnect(session.error ? 'lost' : 'closed')
        this.links.delete(receiver)
      }
    })
    return session
  }

  #openReceiver(session: RawSession, given: SelectorReceiverOptions | string | undefined): RawReceiver {
    const options = typeof given === 'string' ? { source: given } : given
    // rhea-promise passes on its own onError, beside onMessage, and calls it for receiver_error itself.
    const own = options && 'onMessage' in options ? { ...options, onError: undefined } : options
    const settings = toSettings(ourOptions(this.defaults, session.get_option('receiver_options', {}), own))
    const receiver = nativeOf(session).attach_receiver.call(session, theirOptions(options)) as RawReceiver
    const link = settings.selector
      ? new SelectorLink(receiver, settings, this.#subscriber)
      : new PlainLink(receiver, settings)
    this.links.set(receiver, link)
    void link.subscription.released.then(() => link.closed).then(() => this.links.delete(receiver))
    return link.subscription.decorate(receiver, () => link.dispose())
  }

  #disconnect(fate: Fate): void {
    for (const link of this.links.values()) link.disconnect(fate)
    OwnSession.dropAll(this.#connection)
    SpareConnections.closeAll(this.#connection)
  }
}
