import { closeRhea, connectRhea, rheaEvent } from './clients.ts'
import type { LiveBroker } from './live-broker.ts'
import type { Protocol } from './protocols.ts'

/** The arguments that point the command at a broker. */
export function urlOf({ details }: LiveBroker, protocol: Protocol, password = details.password): string[] {
  const url = new URL(protocol === 'stomp' ? details.stompUrl : details.amqpUrl)
  Object.assign(url, { username: details.username, password })
  return protocol === 'amqp091' ? [url.href, '--amqp=0-9-1'] : [url.href]
}

/** Every address but the one that the answer comes to. */
export async function artemisAddresses({ details }: LiveBroker): Promise<string[]> {
  const connection = await connectRhea(details)
  const replies = connection.open_receiver({ source: { address: '', dynamic: true } })
  await rheaEvent(replies, 'receiver_open')
  const reply_to = replies.source.address
  const application_properties = { _AMQ_ResourceName: 'broker', _AMQ_Attribute: 'addressNames' }
  const sender = connection.open_sender('activemq.management')
  await rheaEvent(sender, 'sendable')
  sender.send({ application_properties, reply_to, body: '[]' })
  const { message } = await rheaEvent(replies, 'message')
  await closeRhea(connection)
  return (JSON.parse(message?.body)[0] as string[]).filter((name) => name !== reply_to)
}
