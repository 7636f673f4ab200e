import type { Client, IMessage, IPublishParams, StompHeaders, StompSubscription } from '@stomp/stompjs'
import { stateOf } from '../../src/consume/hidden.ts'
import { ourOptions, type SelectorOptions } from '../../src/consume/options.ts'
import { alwaysSelecting, type Port, type WaitOptions } from '../../src/consume/port.ts'
import { type Messages, type MessagesOptions, messagesFrom, receiveFrom } from '../../src/consume/pull.ts'
import { type RequestOptions, Requests } from '../../src/consume/request.ts'
import { asyncDispose, type SelectorSubscription } from '../../src/consume/subscription.ts'
import { SelectorClientState, type SubscribeHeaders } from './selector-client.ts'
import { toJms } from './wire.ts'

export * from '../../src/consume/index.ts'
export type { SubscribeHeaders }
export { toJms }

export type SelectorClient<C extends Client = Client> = {
  /** Disposing of the result unsubscribes. */
  subscribe(
    destination: string,
    callback: (message: IMessage) => void,
    headers?: SubscribeHeaders,
    options?: SelectorOptions,
  ): StompSubscription & SelectorSubscription
} & C

interface WithHeaders {
  /** More headers for the SUBSCRIBE frame, such as Artemis's `subscription-type`. */
  headers?: StompHeaders | undefined
}

const stateOfClient = (client: Client) => stateOf(client, 'stompjs', () => new SelectorClientState(client))

/**
 * Makes `subscribe` honour a `selector` header on every broker. It returns the same client.
 *
 * @example
 * const client = withSelectors(new Client({ brokerURL }))
 * client.onConnect = () => client.subscribe('/queue/orders', onOrder, { selector: 'orderCost >= 1000' })
 */
export function withSelectors<C extends Client>(client: C, defaults?: SelectorOptions): SelectorClient<C> {
  const state = stateOfClient(client)
  state.defaults = ourOptions(state.defaults, defaults)
  return client as SelectorClient<C>
}

function portOf(client: Client, destination: string, headers: StompHeaders | undefined): Port<IMessage> {
  return {
    open(options, prefetch, onMessage) {
      // Each broker has its own word for it. Artemis counts bytes, and has a small limit of its own.
      const limits = {
        'prefetch-count': `${prefetch}`,
        'activemq.prefetchSize': `${prefetch}`,
        ...(prefetch === 1 && { 'consumer-window-size': '0' }),
      }
      const all = { ...limits, ...headers, ack: 'client-individual' }
      const state = stateOfClient(client)
      const { subscription, handle } = state.subscribe(
        destination,
        onMessage,
        all,
        alwaysSelecting(state.defaults, options),
      )
      return { subscription, close: async () => handle[asyncDispose]() }
    },
    accept: (message) => message.ack(),
  }
}

/** Waits for one matching message, and acknowledges it. Every other stays in the queue. */
export function receive(
  client: Client,
  destination: string,
  options: WaitOptions & WithHeaders = {},
): Promise<IMessage> {
  return receiveFrom(portOf(client, destination, options.headers), options)
}

/** The matching messages, as the loop asks for them. Acknowledge each with its `ack()`. */
export function messages(
  client: Client,
  destination: string,
  options: MessagesOptions & WithHeaders = {},
): Messages<IMessage> {
  return messagesFrom(portOf(client, destination, options.headers), options)
}

/** Sends a message, and resolves with the reply that has its `correlation-id`. */
export async function request(
  client: Client,
  destination: string,
  message: Omit<IPublishParams, 'destination'>,
  {
    replyTo = message.headers?.['reply-to'] as string,
    headers,
    ...options
  }: Partial<RequestOptions> & WithHeaders = {},
): Promise<IMessage> {
  return stateOf(client, 'requests', () => new Requests<IMessage>()).request(
    {
      replyTo,
      replies: portOf(client, replyTo, headers),
      correlationIdOf: (reply) => toJms(reply).headers.JMSCorrelationID,
      correlationId: message.headers?.['correlation-id'],
      send: (id) =>
        client.publish({
          ...message,
          destination,
          headers: { ...message.headers, 'correlation-id': id, 'reply-to': replyTo },
        }),
    },
    options,
  )
}
