import type { StompHeaders } from '@stomp/stompjs'
import { ignore } from '../../src/consume/alarm.ts'
import { isClosed, messageOf } from '../../src/consume/errors.ts'
import { EXCLUSIVE, probeSettings, type QueueFacts, typeIn } from '../../src/consume/queue-facts.ts'
import type { StompConnection } from './connection.ts'

const isTrue = (header: string | undefined): boolean => /^true$/i.test(header ?? '')

/** The subscription makes its own queue and binds it. */
export const isBinding = (destination: string): boolean => /^\/(topic|exchange)\//.test(destination)

export const namesQueueById = (destination: string, headers: StompHeaders): boolean =>
  isBinding(destination) && !('x-queue-name' in headers)

/** What is behind a RabbitMQ destination. It rejects if the broker would refuse the subscription. */
export async function inspectQueue(
  connection: StompConnection,
  destination: string,
  headers: StompHeaders,
): Promise<QueueFacts | undefined> {
  const { 'prefetch-count': _, receipt: __, ...declared } = headers
  const fromHeaders = (type: string, autoDelete: boolean): QueueFacts => ({ type, autoDelete, arguments: headers })
  if (isTrue(headers.exclusive)) return EXCLUSIVE
  // A probe must not be tried here: RabbitMQ deletes such a queue, backlog and all, when a subscription to it fails.
  if (isBinding(destination))
    return fromHeaders(headers['x-queue-type'] ?? 'classic', !/^false$/i.test(headers['auto-delete'] ?? ''))

  const probe = (name: string, more: object) =>
    connection.onAnother((another) => {
      const all = { ...more, id: another.newId(), ack: 'client-individual', 'x-stream-offset': 'next' }
      return another
        .subscribe(name, ignore, all)
        .then(ignore, (error: Error) => (isClosed(error) ? Promise.reject(error) : error))
    })
  const refusal = await probe(destination, declared)
  const type = typeIn(refusal?.message)
  if (refusal && /exclusive access/.test(refusal.message)) return EXCLUSIVE
  if (!type) return refusal ? Promise.reject(refusal) : undefined
  // Any other spelling has just declared the queue with these headers, and the broker agreed.
  if (type !== 'classic' || !destination.startsWith('/amq/queue/'))
    return fromHeaders(type, isTrue(headers['auto-delete']))

  return probeSettings(async ({ durable, autoDelete, arguments: more }) => {
    const mismatch = messageOf(
      await probe(destination.slice('/amq'.length), { ...more, durable, 'auto-delete': autoDelete }),
    )
    return typeIn(mismatch) ? undefined : mismatch
  }, type)
}
