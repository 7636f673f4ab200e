import { withSelectors as wrapAmqplib } from 'jms-selector/amqplib'
import { withSelectors as wrapRhea } from 'jms-selector/rhea'
import { withSelectors as wrapStomp } from 'jms-selector/stompjs'
import { type Delivered, type Destination, type LiveBroker, type Protocol, queueToConsume } from '../support/live.ts'

export interface Options {
  selector: string
  convertStrings?: boolean
  unmatched?: 'discard'
}

export interface Consumer {
  where: 'broker' | 'client' | 'both'
  pushed?: string | undefined
  close(): Promise<unknown>
}

export type Subscribe = (
  destination: Destination,
  options: Options,
  handle: (message: Delivered) => void,
) => Promise<Consumer>

// Random selectors draw many warnings.
const quiet = () => {}
const defaults = { logger: { debug: quiet, info: quiet, warn: quiet, error: console.error } }

/** One wrapped client, used as its users would use it. Each subscription acknowledges what it gets. */
export async function connectConsumer(live: LiveBroker, protocol: Protocol): Promise<Subscribe> {
  if (protocol === 'stomp') {
    const client = await live.stomp({}, (bare) => wrapStomp(bare, defaults))
    return async ({ stomp }, { selector, ...options }, handle) => {
      // Classic drops the connection on an ACK for a message whose id an AMQP producer chose.
      const ack = live.name === 'classic' ? 'auto' : 'client-individual'
      const headers = { ...stomp.subscribeHeaders, ack, selector }
      const subscription = client.subscribe(
        stomp.destination,
        (frame) => {
          if (ack !== 'auto') frame.ack()
          handle(frame)
        },
        headers,
        options,
      )
      return { ...(await subscription.ready), close: async () => subscription.unsubscribe() }
    }
  }

  if (protocol === 'amqp10') {
    const connection = wrapRhea(await live.rhea(), defaults)
    return async ({ amqp10 }, options, handle) => {
      const receiver = connection.open_receiver({ source: amqp10.source, ...options })
      receiver.on('message', ({ message }) => handle(message))
      return { ...(await receiver.ready), close: async () => receiver.close() }
    }
  }

  const channel = wrapAmqplib(await live.channel(), defaults)
  await channel.prefetch(100)
  return async (destination, options, handle) => {
    const queue = await queueToConsume(channel, destination)
    const subscription = await channel.consume(
      queue,
      (message) => {
        if (!message) return
        channel.ack(message)
        handle(message)
      },
      { arguments: destination.amqp091.consumeArguments, ...options },
    )
    return { ...(await subscription.ready), close: () => channel.cancel(subscription.consumerTag) }
  }
}
