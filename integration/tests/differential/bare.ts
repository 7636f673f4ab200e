import rhea from 'rhea'
import {
  bodyOf,
  type Collector,
  collector,
  type Destination,
  type LiveBroker,
  rheaEvent,
  withReceipt,
} from '../support/live.ts'

export type Pushing = 'stomp' | 'amqp10'

export const PROTOCOLS = { stomp: 'stomp', amqp10: 'amqp-1.0', amqp091: 'amqp-0-9-1' } as const

/** Subscribes unwrapped clients with exactly this text. Rejects if the broker does not take it. */
export async function connectBare(live: LiveBroker, protocol: Pushing) {
  const client = protocol === 'stomp' ? await live.stomp() : undefined
  const connection = client ? undefined : await live.rhea()
  return async (destination: Destination, text: string): Promise<Collector<string>> => {
    const bodies = collector<string>()
    if (client) {
      const headers = { ...destination.stomp.subscribeHeaders, selector: text }
      await withReceipt(client, (receipt) =>
        client.subscribe(destination.stomp.destination, (frame) => bodies.add(bodyOf(frame)), {
          ...headers,
          ...receipt,
        }),
      )
    } else if (connection) {
      const { source } = destination.amqp10
      const key = live.name === 'rabbitmq' ? 'sql-filter' : 'jms-selector'
      const described = rhea.types.wrap_described(text, key === 'sql-filter' ? 'amqp:sql-filter' : 0x468c00000004)
      const receiver = connection.open_receiver({
        source: { ...source, filter: { ...source.filter, [key]: described } },
      })
      receiver.on('message', (context) => bodies.add(bodyOf(context))).on('receiver_error', () => {})
      await rheaEvent(receiver, 'receiver_open')
      if (!receiver.source?.filter?.[key]) throw new Error(`${live.name} refused ${text.slice(0, 200)}`)
    }
    return bodies
  }
}
