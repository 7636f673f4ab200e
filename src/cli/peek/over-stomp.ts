import { toJms, withSelectors } from '../../../adapters/stompjs/index.ts'
import { artemis, classic, rabbitmq } from '../../brokers/index.ts'
import { ArtemisManagement } from '../connect/artemis-management.ts'
import { Refusal } from '../connect/session.ts'
import type { StompSession } from '../connect/stomp.ts'
import { classicName, type Look, missing, pushing, rabbitName, type Target, unknownBroker, unsafe } from './look.ts'

const isQueue = () =>
  unsafe("STOMP takes what it reads from a queue. Use the broker's amqp:// URL, or add --topic if this is a topic")

export async function peekOverStomp(session: StompSession, look: Look): Promise<void> {
  const destination = await topicOf(session, look.target)
  const subscription = withSelectors(session.client, session.libraryOptions).subscribe(
    destination,
    (frame) => look.see({ ...toJms(frame), body: frame.binaryBody }),
    session.broker === artemis ? { 'subscription-type': 'MULTICAST' } : {},
    pushing(session, look),
  )
  await session.answer(subscription.ready)
  look.begin('topic')
  await session.forever()
}

async function topicOf(session: StompSession, target: Target): Promise<string> {
  const { broker, peer } = session
  if (broker === artemis) return artemisTopic(session, target)
  if (broker !== classic && broker !== rabbitmq) throw unknownBroker(peer.product)
  const name = broker === classic ? classicName(target) : rabbitName(target).replaceAll('/', '%2F')
  if (target.kind !== 'topic') throw isQueue()
  return `/topic/${name}`
}

/** Artemis serves a STOMP subscriber from the address's queue if it has one, whatever was asked for. */
async function artemisTopic(session: StompSession, target: Target): Promise<string> {
  if (target.text.includes('::')) throw isQueue()
  const management = await ArtemisManagement.overStomp(session).catch((error) => {
    if (!(error instanceof Refusal)) throw error
    throw unsafe(
      "over STOMP, telling an Artemis topic from a queue takes the manage permission. Use the broker's amqp:// URL",
    )
  })
  // The acceptor may or may not take the prefix off.
  const topics: string[] = []
  for (const address of new Set([target.text, target.name])) {
    const types = await management.routingTypes(address)
    if (types.includes('ANYCAST'))
      throw unsafe("it has a queue, and STOMP takes what it reads. Use the broker's amqp:// URL")
    if (types.length > 0) topics.push(address)
  }
  if (topics[0] === undefined) throw missing(target)
  return topics[0]
}
