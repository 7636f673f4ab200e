import type { IMessage } from '@stomp/stompjs'
import { deferred } from '../../src/consume/alarm.ts'
import type { Stored } from '../../src/consume/durable.ts'
import { randomId } from '../../src/consume/random-id.ts'
import type { StompConnection } from './connection.ts'

/** One address for all, since stock Artemis never deletes one. Each asker has its own copy of the answers. */
const REPLIES = 'jms-selector.management-replies'
const PATIENCE = 5000

/** An attribute's value, `null` for a resource that does not exist, or nothing if this user may not ask. */
async function ask(
  connection: StompConnection,
  resource: string,
  attribute: string,
): Promise<{ value: unknown } | null | undefined> {
  const id = randomId()
  const answer = deferred<IMessage | undefined>()
  const timer = setTimeout(() => answer.resolve(undefined), PATIENCE)
  const asking = connection.onAnother(async (another) => {
    const onReply = (reply: IMessage) => reply.headers['correlation-id'] === id && answer.resolve(reply)
    await another.subscribe(REPLIES, onReply, { id, 'subscription-type': 'MULTICAST' })
    const question = {
      _AMQ_ResourceName: resource,
      _AMQ_Attribute: attribute,
      'reply-to': REPLIES,
      'correlation-id': id,
    }
    await another.confirm(
      (headers) => another.client.publish({ destination: 'activemq.management', headers }),
      question,
    )
    return answer.promise
  })
  const reply = await asking.catch(() => undefined).finally(() => clearTimeout(timer))
  if (reply?.headers._AMQ_OperationSucceeded === 'true') return { value: JSON.parse(reply.body)[0] }
  return reply && /Cannot find resource|AMQ229067/.test(reply.body) ? null : undefined
}

/** Over STOMP, asking Artemis for a topic consumes the address's queue if it has one. */
export async function isTopic(
  connection: StompConnection,
  address: string,
  kind: string | undefined,
): Promise<boolean> {
  if (kind === 'ANYCAST' || address.includes('::')) return false
  const answer = await ask(connection, `address.${address}`, 'routingTypes')
  // An acceptor may take a prefix off the name, so a missing address proves something only if the name has none.
  return answer === null ? kind === 'MULTICAST' && /^[\w-]+$/.test(address) : String(answer?.value) === 'MULTICAST'
}

export async function storedFilter(connection: StompConnection, subscriptionName: string): Promise<Stored | undefined> {
  const answer = await ask(
    connection,
    `queue.${connection.client.connectHeaders['client-id']}.${subscriptionName}`,
    'filter',
  )
  return answer === null
    ? { exists: false }
    : answer && { exists: true, text: (answer.value as string | null) ?? undefined }
}
