import type { Message, Sender } from 'rhea'
import type { RawConnection, RawReceiver } from './internals.ts'
import { nativeOf } from './internals.ts'
import { OwnSession } from './own-session.ts'

export interface QueueInfo {
  type: string
  auto_delete: boolean
  exclusive: boolean
  arguments: Record<string, unknown>
  message_count: number
  consumer_count: number
}

const NODE = '/management'

/** RabbitMQ's management node, from 4.0. It takes one question at a time. */
export class Management {
  readonly #session: OwnSession
  readonly #sender: Sender
  readonly #receiver: RawReceiver
  readonly #opening: Promise<unknown>

  constructor(connection: RawConnection) {
    const session = new OwnSession(connection)
    const { raw } = session
    // The two links must have one name, while rhea finds a link by its name alone.
    const pair = {
      name: 'management',
      snd_settle_mode: 1,
      rcv_settle_mode: 0,
      source: NODE,
      target: NODE,
      properties: { paired: true },
    } as const
    this.#sender = session.openSender(pair)
    raw.links.sender = this.#sender
    this.#receiver = session.openReceiver(pair)
    raw.on_attach = (frame) => {
      if (frame.performative.role) frame.performative.name = 'sender'
      nativeOf(raw).on_attach.call(raw, frame)
    }
    // rhea writes a question ahead of the credit for its answer, so that stays one in hand.
    this.#receiver.add_credit(1)
    this.#session = session
    this.#opening = Promise.all([session.next('sendable'), session.attached(this.#receiver)])
    this.#opening.catch(() => {})
  }

  /** Resolves with nothing for a queue that does not exist. */
  async describe(queue: string): Promise<QueueInfo | undefined> {
    await this.#opening
    const answer = this.#session.next('message')
    this.#receiver.add_credit(1)
    this.#sender.send({
      message_id: 'queue',
      to: `/queues/${encodeURIComponent(queue)}`,
      subject: 'GET',
      reply_to: '$me',
      body: null,
    })
    const { message, delivery } = await answer
    delivery?.update(true)
    const { subject, body } = message as Message
    if (subject === '200') return body
    if (subject !== '404') throw new Error(String(body))
    return undefined
  }

  close(): Promise<void> {
    return this.#session.close()
  }
}

/** The queue that a RabbitMQ source address reads, in either of its address formats. */
export function queueOf(address: string): string | undefined {
  if (address.startsWith('/queues/')) return decodeURIComponent(address.slice('/queues/'.length))
  return /^(?:\/amq\/queue\/|\/queue\/)?([^/]+)$/.exec(address)?.[1]?.replace(/%2F/gi, '/')
}
