import type { EventContext, Message, Receiver, Source } from 'rhea'
import { type SelectorOptions, type SelectorReceiverOptions, toJms } from '../../../adapters/rhea/index.ts'
import type { RawConnection } from '../../../adapters/rhea/internals.ts'
import { Management } from '../../../adapters/rhea/management.ts'
import { artemis, classic, rabbitmq } from '../../brokers/index.ts'
import { isAtLeast } from '../../consume/keeping.ts'
import { asyncDispose } from '../../consume/subscription.ts'
import { ArtemisManagement } from '../connect/artemis-management.ts'
import type { RheaSession } from '../connect/rhea.ts'
import { Refusal } from '../connect/session.ts'
import { Failure } from '../exit.ts'
import {
  beginHolding,
  classicName,
  endHolding,
  type Look,
  MOST_HELD,
  missing,
  pushing,
  rabbitName,
  unknownBroker,
  unsafe,
} from './look.ts'

const BATCH = 500
const CLASSIC_PAGE = 400
const CLASSIC_QUIET = 500
const STREAM_OFFSET = 'rabbitmq:stream-offset-spec'
const DATA_SECTION = 0x75

export async function peekOverRhea(session: RheaSession, look: Look): Promise<void> {
  const { broker, peer } = session
  if (broker === artemis) return peekArtemis(session, look)
  if (broker === rabbitmq) return peekRabbit(session, look)
  if (broker === classic) return peekClassic(session, look)
  throw unknownBroker(peer.product)
}

async function peekClassic(session: RheaSession, look: Look): Promise<void> {
  const name = classicName(look.target)
  if (look.target.kind === 'topic') return listen(session, look, { address: `topic://${name}` })
  // Classic creates a missing queue unless it is named in a list. With a selector, its browser would stop at the first
  // page that has no match.
  const receiver = await browse(session, look, { address: `queue://${name},${name}` })
  // It also answers a drain while it is still fetching the next page.
  let total = await readToEnd(session, look, receiver)
  for (let more = 1; more > 0; total += more) {
    await session.pause(CLASSIC_QUIET)
    more = await readToEnd(session, look, receiver)
  }
  if (total === 0) look.note('the queue is empty or does not exist: Classic does not tell which')
  if (total === CLASSIC_PAGE) {
    throw new Failure(
      'incomplete',
      `there may be more: under a destination policy, Classic shows only maxBrowsePageSize messages, by default ${CLASSIC_PAGE}`,
    )
  }
}

async function peekArtemis(session: RheaSession, look: Look): Promise<void> {
  const { target } = look
  const found = await findOnArtemis(session, look).catch((error) => {
    if (!(error instanceof Refusal)) throw error
    // As a topic, address::queue would be consumed.
    const kind = target.text.includes('::') ? 'queue' : (target.kind ?? 'queue')
    if (kind === 'queue' && !look.allowsUnchecked) {
      throw unsafe(
        'without the manage permission there is no asking whether the queue has purge-on-no-consumers, ' +
          'which would empty it when the browser left. If it has not, add --allow-unchecked',
      )
    }
    look.note('without the manage permission there is no asking whether it exists, so Artemis may create it')
    return { address: target.text, kind }
  })
  if (!found) throw missing(target)
  const source = { address: found.address, capabilities: [found.kind] }
  if (found.kind === 'topic') return listen(session, look, source)
  await readToEnd(session, look, await browse(session, look, source, pushing(session, look)))
}

/** Attaching to a name that does not exist would create it. A prefix is part of the name unless an acceptor strips it. */
async function findOnArtemis(session: RheaSession, { target }: Look) {
  const management = await ArtemisManagement.overAmqp(session)
  for (const name of new Set([target.text, target.name])) {
    const [first, second] = name.split('::') as [string, string?]
    const address = target.kind === 'topic' && !second ? undefined : await management.addressOf(second ?? first)
    if (address !== undefined && (!second || address === first)) {
      if (await management.wouldPurge(second ?? first)) {
        throw unsafe(
          'the queue has purge-on-no-consumers and no consumer, so Artemis would empty it when the browser left',
        )
      }
      return { address: `${address}::${second ?? first}`, kind: 'queue' }
    }
    const types = second ? [] : await management.routingTypes(name)
    if (types.includes('MULTICAST')) return { address: name, kind: 'topic' }
    if (types.length > 0) throw unsafe(`${name} is an anycast address. Name one of its queues, and leave out --topic`)
  }
  return undefined
}

async function peekRabbit(session: RheaSession, look: Look): Promise<void> {
  const name = rabbitName(look.target)
  if (!isAtLeast(session.peer, 4, 0)) throw unsafe('before 4.0, RabbitMQ tells nothing of a queue. Add --amqp 0-9-1')
  if (look.target.kind === 'topic') return listen(session, look, { address: `/topic/${name}` })

  const management = new Management(session.connection as unknown as RawConnection)
  const queue = await session.answer(management.describe(name))
  await session.answer(management.close())
  if (!queue) throw missing(look.target)
  const address = `/queues/${encodeURIComponent(name)}`
  if (queue.type === 'stream') {
    const filter = { [STREAM_OFFSET]: session.connection.container.types.wrap_described('first', STREAM_OFFSET) }
    look.begin('stream')
    await readToEnd(session, look, await open(session, look, { source: { address, filter } }))
    return
  }
  if (queue.auto_delete)
    throw unsafe('the queue is deleted when its last consumer leaves. Add --amqp 0-9-1, which needs none')
  if (queue.arguments['x-single-active-consumer']) {
    throw unsafe('the queue serves one consumer at a time. Add --amqp 0-9-1, which needs none')
  }
  const most = beginHolding(look, { type: queue.type, ready: queue.message_count, consumers: queue.consumer_count })
  if (most > 0) await readToEnd(session, look, await open(session, look, { source: address, autoaccept: false }), most)
  endHolding(queue.message_count)
}

async function listen(session: RheaSession, look: Look, source: Source): Promise<void> {
  await open(session, look, { source, ...pushing(session, look), credit_window: BATCH })
  look.begin('topic')
  await session.forever()
}

async function browse(session: RheaSession, look: Look, source: Source, options?: SelectorOptions): Promise<Receiver> {
  const receiver = await open(session, look, { source: { ...source, distribution_mode: 'copy' }, ...options })
  // It has had no credit yet.
  if (receiver.source.distribution_mode !== 'copy') throw unsafe('the broker did not agree to a browser')
  look.begin('queue')
  return receiver
}

async function open(session: RheaSession, look: Look, options: SelectorReceiverOptions): Promise<Receiver> {
  // rhea stalls once its session's buffer is full of unsettled deliveries.
  const own = session.connection.create_session(2 * MOST_HELD)
  own.begin()
  const receiver = own.open_receiver({ credit_window: 0, ...options })
  receiver.on('message', ({ message }: EventContext) =>
    look.see({ ...toJms(message as Message), body: bodyOf(message) }),
  )
  await session.answer(receiver.ready)
  session.onClose(async () => receiver[asyncDispose]())
  return receiver
}

function bodyOf(message: Message | undefined): unknown {
  const body = message?.body
  if (body?.typecode === undefined) return body
  return body.typecode === DATA_SECTION && body.multiple ? Buffer.concat(body.content) : body.content
}

/** Resolves with the number read. The broker gives back the credit that it has no messages for, which marks the end. */
async function readToEnd(session: RheaSession, look: Look, receiver: Receiver, most = Infinity): Promise<number> {
  let total = 0
  for (let isFull = true; isFull && total < most; ) {
    const credit = Math.min(most - total, BATCH)
    const count = await session.wait(drain(receiver, credit))
    total += count
    isFull = count === credit
    await session.wait(look.room())
  }
  return total
}

function drain(receiver: Receiver, credit: number): Promise<number> {
  return new Promise((resolve) => {
    let count = 0
    const onMessage = () => ++count === credit && finish()
    const finish = () => {
      receiver.off('message', onMessage).off('receiver_drained', finish)
      resolve(count)
    }
    receiver.on('message', onMessage).on('receiver_drained', finish)
    receiver.add_credit(credit)
    receiver.drain_credit()
  })
}
