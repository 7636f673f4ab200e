import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import type { IMessage } from '@stomp/stompjs'
import type { EventContext } from 'rhea'
import type { RheaSession } from './rhea.ts'
import { Refusal } from './session.ts'
import type { StompSession } from './stomp.ts'

const NODE = 'activemq.management'

type Question = Record<string, string>
type Ask = (question: Question, body: string) => Promise<{ succeeded: boolean; body: string }>

const deletion = (address: string): Parameters<Ask> => [
  { _AMQ_ResourceName: 'broker', _AMQ_OperationName: 'deleteAddress' },
  JSON.stringify([address, true]),
]

export const temporaryName = (): string => `jms-selector-${randomUUID()}`

/** Artemis's management address, which takes the `manage` permission. One question at a time. */
export class ArtemisManagement {
  readonly #ask: Ask

  /** @throws Refusal, with nothing created, if the user may not manage. */
  static async overAmqp(session: RheaSession): Promise<ArtemisManagement> {
    const sender = await session.openSender({ target: NODE })
    const replies = await session.attached(session.connection.open_receiver({ source: { address: '', dynamic: true } }))
    return new ArtemisManagement(async (application_properties, body) => {
      const replying = once(replies, 'message')
      await session.send(sender, { application_properties, body, reply_to: replies.source.address })
      const [{ message }] = (await session.answer(replying)) as [EventContext]
      return { succeeded: message?.application_properties?._AMQ_OperationSucceeded, body: message?.body }
    })
  }

  /** @throws Refusal, with nothing created, if the user may not manage. */
  static async overStomp(session: StompSession): Promise<ArtemisManagement> {
    // STOMP has no address that vanishes by itself, so first see that one could be deleted.
    await session.send(NODE, { _AMQ_ResourceName: 'broker', _AMQ_Attribute: 'version' })
    const address = temporaryName()
    const replies = new EventEmitter()
    session.onClose(() => session.send(NODE, ...deletion(address)))
    const id = await session.subscribe(address, { 'subscription-type': 'MULTICAST' }, (frame) =>
      replies.emit(`${frame.headers['correlation-id']}`, frame),
    )
    session.onClose(() => session.unsubscribe(id))
    return new ArtemisManagement(async (question, body) => {
      const correlation = randomUUID()
      const replying = once(replies, correlation)
      await session.send(NODE, { ...question, 'reply-to': address, 'correlation-id': correlation }, body)
      const [reply] = (await session.answer(replying)) as [IMessage]
      return { succeeded: reply.headers._AMQ_OperationSucceeded === 'true', body: reply.body }
    })
  }

  private constructor(ask: Ask) {
    this.#ask = ask
  }

  /** `ANYCAST`, `MULTICAST` or both, and none for an address that does not exist. */
  async routingTypes(address: string): Promise<string[]> {
    return (await this.#about<string[]>('address', address, 'routingTypes')) ?? []
  }

  /** Where the queue of this name is bound, if there is one. */
  addressOf(queue: string): Promise<string | undefined> {
    return this.#about('queue', queue, 'address')
  }

  /** Whether the queue is emptied when a link to it closes, a browser's too. */
  async wouldPurge(queue: string): Promise<boolean> {
    const resource = `queue.${queue}`
    return (
      (await this.#read(resource, 'purgeOnNoConsumers')) === true && (await this.#read(resource, 'consumerCount')) === 0
    )
  }

  async deleteAddress(address: string): Promise<void> {
    const { succeeded, body } = await this.#ask(...deletion(address))
    if (!succeeded && (await this.routingTypes(address)).length > 0) throw new Refusal(body)
  }

  /** Artemis words its answer about a missing resource like any other failure, so this looks in the list first. */
  async #about<T>(kind: 'address' | 'queue', name: string, attribute: string): Promise<T | undefined> {
    const names = await this.#read<string[]>('broker', `${kind}Names`)
    return names.includes(name) ? this.#read<T>(`${kind}.${name}`, attribute) : undefined
  }

  async #read<T>(resource: string, attribute: string): Promise<T> {
    const { succeeded, body } = await this.#ask({ _AMQ_ResourceName: resource, _AMQ_Attribute: attribute }, '[]')
    if (!succeeded) throw new Refusal(body)
    return JSON.parse(body)[0]
  }
}
