import type { Broker, Destination, Peer, Translation } from '../brokers/broker.ts'
import { rabbitmq, unknown } from '../brokers/index.ts'
import { NOT_A_STREAM } from '../brokers/rabbitmq.ts'
import type { Selector } from '../evaluate/selector.ts'
import { durablePush, type Push, type Stored } from './durable.ts'
import { badOption, cannotKeep, SubscriptionError } from './errors.ts'
import { isAtLeast, type Keeping, keepingFor, type Obstacle } from './keeping.ts'
import type { Settings, Unmatched } from './options.ts'
import type { QueueFacts } from './queue-facts.ts'

export interface Plan {
  /** `'broker'`: it alone decides. `'both'`: it sends a superset, which the client narrows. */
  where: 'broker' | 'client' | 'both'
  /** The text that the broker was sent. */
  pushed?: string
  reason: string
}

/** All that a plan depends on. */
export interface Situation {
  broker: Broker
  peer: Peer
  destination: Destination
  /** Each delivery is this subscriber's own copy. */
  isPrivate: boolean
  facts?: QueueFacts | undefined
  /** Absent where the broker would not say. */
  stored?: Stored | undefined
  /** Why this text cannot travel to the broker, if it cannot. */
  obstacleTo(text: string): string | undefined
}

/** How the client filters. */
export interface Filtering {
  unmatched: Unmatched
  /** Subscriptions to this queue compete for its messages, and so share one consumer. */
  isShared: boolean
  /** How messages are kept, or the failure that comes of having to. */
  keeping: Keeping | SubscriptionError
}

export interface Decision {
  plan: Plan
  push: Push
  /** Absent when the broker alone decides. */
  filtering?: Filtering
}

export function planOf({ text, exact, reason }: Translation): Plan {
  return text === undefined ? { where: 'client', reason } : { where: exact ? 'broker' : 'both', pushed: text, reason }
}

/** @throws SubscriptionError where the options cannot be carried out. */
export function decide(settings: Settings, selector: Selector, situation: Situation): Decision {
  const push = choosePush(settings, selector, situation)
  const plan = planOf(push)
  if (plan.where === 'broker') return { plan, push }
  if (settings.pushdown !== 'require') return { plan, push, filtering: chooseFiltering(settings, situation, plan) }

  if (situation.broker !== unknown || push.text === undefined) throw pushdownRequired(push.reason)
  // Only its deliveries can show whether a broker that we do not know does as it is asked.
  const keeping = pushdownRequired('It delivered a message that the selector does not match')
  return { plan, push, filtering: { unmatched: 'keep', isShared: false, keeping } }
}

export const pushdownRequired = (reason: string): SubscriptionError =>
  new SubscriptionError(
    'SUBSCRIPTION_PUSHDOWN',
    `pushdown is 'require', but the broker does not do all the filtering. ${reason}`,
  )

function choosePush(settings: Settings, selector: Selector, situation: Situation): Push {
  const { broker, peer, destination, facts } = situation
  const { pushdown } = settings
  const inClient = (reason: string): Push => ({ exact: false, reason })
  let fresh = pushdown === 'never' ? inClient("pushdown is 'never'") : broker.translate(selector, peer.protocol)
  if (broker === rabbitmq && fresh.text !== undefined && !(facts?.type === 'stream' && isAtLeast(peer, 4, 2))) {
    fresh = NOT_A_STREAM
  }
  if (broker === unknown && peer.protocol === 'stomp' && pushdown === 'require') {
    fresh = {
      text: String(selector),
      exact: false,
      reason: 'This broker is not known, so the client checks each message',
    }
  }
  const obstacle = fresh.text && (situation.obstacleTo(fresh.text) ?? broker.obstacleTo?.(destination, fresh.text))
  if (obstacle) fresh = inClient(`The selector is not pushed: ${obstacle}`)
  return broker.isDurable(destination) ? durablePush(settings, selector, fresh, situation) : fresh
}

function chooseFiltering(settings: Settings, situation: Situation, plan: Plan): Filtering {
  const { broker, peer, destination, facts } = situation
  const removesNothing = destination.isBrowser || facts?.type === 'stream'
  const isShared = !situation.isPrivate && !removesNothing
  const isOwnCopy = !isShared || (facts?.exclusive && !facts.consumers)
  let unmatched = settings.unmatched ?? (isOwnCopy ? 'discard' : 'keep')
  if (unmatched === 'keep' && removesNothing) unmatched = 'discard'

  if (unmatched === 'reject' && (removesNothing || !broker.deadLettersOver.includes(peer.protocol))) {
    const problem = `${broker.name} has no dead-letter route for a message rejected here`
    throw new SubscriptionError('SUBSCRIPTION_CANNOT_REJECT', `${problem}. Set unmatched to { forward: name } instead`)
  }
  if (typeof unmatched === 'object' && unmatched.forward === destination.name) {
    throw badOption('unmatched cannot forward to the destination that is being read')
  }
  const way = broker === rabbitmq && isShared ? keepingFor(peer, facts) : withoutLaps(broker, plan)
  if ('copies' in way) return { unmatched, isShared, keeping: way }
  return { unmatched, isShared, keeping: cannotKeep(destination.name, way.cause, way.wayOut) }
}

/** Why unmatched messages cannot be kept, if they have to be. */
export function failureToKeep({ filtering }: Decision): SubscriptionError | undefined {
  return filtering?.unmatched === 'keep' && filtering.keeping instanceof SubscriptionError
    ? filtering.keeping
    : undefined
}

function withoutLaps(broker: Broker, { reason }: Plan): Obstacle {
  return {
    cause: `${broker.name} has no safe way to take one back, and does not do all the filtering (${reason})`,
    wayOut: 'Use a selector that the broker runs in full',
  }
}
