import type { Connection, Delivery, Message, Receiver, Session, Source, TerminusOptions } from 'rhea'
import { refusedByBroker } from '../../src/consume/errors.ts'
import { stateOf } from '../../src/consume/hidden.ts'
import { ourOptions, type SelectorOptions } from '../../src/consume/options.ts'
import type { Port, WaitOptions } from '../../src/consume/port.ts'
import { type Messages, type MessagesOptions, messagesFrom, receiveFrom } from '../../src/consume/pull.ts'
import { type RequestOptions, Requests } from '../../src/consume/request.ts'
import type { SelectorSubscription } from '../../src/consume/subscription.ts'
import { type RawConnection, type RawSession, stayClosed } from './internals.ts'
import type { Link } from './link.ts'
import { Outboxes } from './outbox.ts'
import { SelectorConnectionState, type SelectorReceiverOptions } from './selector-connection.ts'
import { toJms } from './wire.ts'

export * from '../../src/consume/index.ts'
export type { SelectorReceiverOptions }
export { toJms }

/** Disposing of it closes the link, or detaches it if its source is durable. */
export type SelectorReceiver = Receiver & SelectorSubscription

interface OpensReceivers {
  open_receiver(options?: SelectorReceiverOptions | string): SelectorReceiver
  attach_receiver(options?: SelectorReceiverOptions | string): SelectorReceiver
}

export type SelectorConnection<C extends Connection = Connection> = OpensReceivers & {
  create_session(...args: Parameters<Connection['create_session']>): OpensReceivers & Session
} & C

/** rhea's message, with the delivery that settles it. */
export type DeliveredMessage = Message & { readonly delivery: Delivery }

const stateOfConnection = (connection: Connection) =>
  stateOf(connection, 'rhea', () => new SelectorConnectionState(connection as RawConnection))

/**
 * Lets `open_receiver` take a `selector`, on the connection and on each of its sessions. It returns the same connection.
 *
 * @example
 * const connection = withSelectors(container.connect({ host, port }))
 * connection.open_receiver({ source: 'orders', selector: 'orderCost >= 1000' }).on('message', onOrder)
 */
export function withSelectors<C extends Connection>(connection: C, defaults?: SelectorOptions): SelectorConnection<C> {
  if (!('local_channel_map' in connection)) throw new TypeError("withSelectors takes rhea's own connection")
  const state = stateOfConnection(connection)
  state.defaults = ourOptions(state.defaults, defaults)
  return connection as SelectorConnection<C>
}

function portOf(connection: Connection, source: Source | string): Port<DeliveredMessage> {
  const { links } = stateOfConnection(connection)
  return {
    open(options, prefetch, onMessage) {
      // On a session of its own, a message that is not settled holds up none of the user's other receivers.
      const session = connection.create_session()
      const receiver = session.open_receiver({ ...options, source, autoaccept: false, credit_window: 0 })
      stayClosed(session as RawSession)
      session.begin()
      const link = links.get(receiver) as Link
      receiver.on('receiver_open', () => receiver.add_credit(prefetch))
      receiver.on('message', ({ message, delivery }) =>
        onMessage(Object.defineProperty(message, 'delivery', { value: delivery })),
      )
      for (const event of ['receiver_error', 'receiver_close']) receiver.on(event, () => {})
      for (const event of ['session_open', 'session_close']) session.on(event, () => {})
      return {
        subscription: link.subscription as never,
        refill: () => receiver.add_credit(1),
        close: () => link.dispose().then(() => session.close()),
      }
    },
    accept: (message) => message.delivery.accept(),
  }
}

/** Waits for one matching message, and accepts it. Every other stays in the queue. */
export function receive(connection: Connection, source: Source | string, options: WaitOptions = {}): Promise<Message> {
  return receiveFrom(portOf(connection, source), options)
}

/** The matching messages, as the loop asks for them. Settle each through its `delivery`. */
export function messages(
  connection: Connection,
  source: Source | string,
  options: MessagesOptions = {},
): Messages<DeliveredMessage> {
  return messagesFrom(portOf(connection, source), options)
}

/** Sends a message, and resolves with the reply that has its `correlation_id`. */
export async function request(
  connection: Connection,
  target: TerminusOptions | string,
  message: Message,
  { replyTo = message.reply_to as string, ...options }: Partial<RequestOptions<Source | string>> = {},
): Promise<Message> {
  const outboxes = new Outboxes(connection as RawConnection)
  const shared = stateOf(connection, 'requests', () => ({
    outboxes,
    requests: new Requests<DeliveredMessage>(() => outboxes.close()),
  }))
  const reply_to = typeof replyTo === 'object' ? replyTo.address : replyTo
  return shared.requests.request(
    {
      replyTo: reply_to,
      replies: portOf(connection, replyTo),
      correlationIdOf: (reply) => toJms(reply).headers.JMSCorrelationID,
      correlationId: toJms(message).headers.JMSCorrelationID,
      async send(id) {
        const correlation_id = message.correlation_id ?? id
        if (!(await shared.outboxes.to(target).send({ ...message, correlation_id, reply_to })))
          throw refusedByBroker('it did not take the request')
      },
    },
    options,
  )
}
