import type { IMessage } from '@stomp/stompjs'
import { Alarm } from '../../src/consume/alarm.ts'
import type { Stored } from '../../src/consume/durable.ts'
import { randomId } from '../../src/consume/random-id.ts'
import type { StompConnection } from './connection.ts'

/** One address for all, since stock Artemis never deletes one. Each asker has its own copy of the answers. */
const REPLIES = 'jms-selector.management-replies'
const PATIENCE = 5000

type Answer = { value: unknown } | null

async function askOn(connection: StompConnection, resource: string, attribute: string): Promise<Answer> {
  const id = randomId()
  const alarm = new Alarm()
  let reply: IMessage | undefined
  const onReply = (message: IMessage) => {
    if (message.headers['correlation-id'] === id) reply = message
    alarm.ring()
  }
  await connection.subscribe(REPLIES, onReply, { id, 'subscription-type': 'MULTICAST' })
  const question = { _AMQ_ResourceName: resource, _AMQ_Attribute: attribute, 'reply-to': REPLIES, 'correlation-id': id }
  await connection.confirm(
    (headers) => connection.client.publish({ destination: 'activemq.management', headers }),
    question,
  )
  await alarm.until(() => reply !== undefined, PATIENCE)
  if (!reply) throw new Error('Artemis did not answer')
  return reply.headers._AMQ_OperationSucceeded === 'true' ? { value: JSON.parse(reply.body || '[]')[0] } : null
}

/** An attribute's value, `null` for a resource that does not exist, or nothing if this user may not ask. */
function ask(connection: StompConnection, resource: string, attribute: string): Promise<Answer | undefined> {
  // A missing resource and a forbidden question fail in the same words, so one that must succeed tells them apart.
  const asking = connection.onAnother(
    async (another) =>
      (await askOn(another, resource, attribute)) ?? ((await askOn(another, 'broker', 'version')) ? null : undefined),
  )
  return asking.catch(() => undefined)
}

/** Over STOMP, asking Artemis for a topic consumes the address's queue if it has one. */
export async function isTopic(
  connection: StompConnection,
  address: string,
  kind: string | undefined,
): Promise<boolean> {
  if (kind === 'ANYCAST' || address.includes('::')) return false
  // An acceptor may take a prefix off the name.
  const names = new Set([address, address.replace(/^(\/topic\/|topic:\/\/|jms\.topic\.)/, '')])
  if (names.size === 1 && /^(\/|\w+:\/\/|jms\.)/.test(address)) return false
  const answers = await Promise.all([...names].map((name) => ask(connection, `address.${name}`, 'routingTypes')))
  const existing = answers.filter((answer) => answer !== null)
  if (existing.length === 0) return kind === 'MULTICAST'
  return existing.every((answer) => String(answer?.value) === 'MULTICAST')
}

export async function storedFilter(connection: StompConnection, subscriptionName: string): Promise<Stored | undefined> {
  const answer = await ask(
    connection,
    `queue.${connection.client.connectHeaders['client-id']}.${subscriptionName}`,
    'filter',
  )
  return answer === null ? { exists: false } : answer && { exists: true, text: answer.value as string | undefined }
}
