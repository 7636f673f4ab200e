// A broker drops a durable subscription's backlog when its selector text changes, so the text that it holds comes first.
import type { Translation, Verbatim } from '../brokers/broker.ts'
import { type Selector, toSelector } from '../evaluate/selector.ts'
import { SubscriptionError } from './errors.ts'
import type { Settings } from './options.ts'
import type { Situation } from './plan.ts'

export interface Push extends Translation {
  /** For a second subscription, which gets the matches that `text` misses. */
  rest?: string | undefined
  warning?: string
  /** It is exact unless the broker holds older text, which only a delivery can show. */
  mayBeStale?: boolean
}

/** What the broker holds: no subscription yet, or one with this selector text, if any. */
export type Stored = { exists: false } | { exists: true; text: string | undefined }

const keepsBacklog = 'the durable subscription keeps its text, and so its backlog'
const startAfresh =
  "Delete the durable subscription once it is empty, and subscribe with durableText set to 'rewritten'"

/** `fresh` is what would be pushed if nothing were stored. */
export function durablePush(
  { durableText }: Settings,
  selector: Selector,
  fresh: Translation,
  situation: Situation,
): Push {
  const { broker, peer, stored } = situation
  const storage = broker.storedSelector(peer.protocol)
  if (storage === 'replaced') {
    return (
      (fresh.text !== undefined &&
        durableText !== 'rewritten' &&
        unseenText(selector, situation, durableText === 'typed')) ||
      fresh
    )
  }
  if (storage === 'kept' && !stored) {
    const reason = `${broker.name} keeps a durable subscription's first selector, so the client checks each message`
    return { ...fresh, exact: false, reason, mayBeStale: fresh.exact }
  }
  if (!stored?.exists || stored.text === fresh.text) return fresh
  const { text } = stored
  if (text === undefined) return { exact: false, reason: `The client filters: ${keepsBacklog}` }

  const checked = { text, exact: false, reason: `The client checks each message: ${keepsBacklog}` }
  if (text === broker.translate(selector, peer.protocol).text) return checked
  const earlier = parsed(text, selector)
  if (earlier && String(earlier) === String(selector)) {
    const typed = asTyped(earlier, broker.verbatim(earlier, peer.protocol))
    return { ...typed, exact: typed.exact && fresh.text !== undefined }
  }
  if (storage === 'kept') {
    return {
      ...checked,
      warning: `The selector has changed, but the broker sends only what the first one matches. ${startAfresh}`,
    }
  }
  return { ...fresh, warning: 'The selector has changed, so the broker drops the backlog of this durable subscription' }
}

/** The broker will not say what it holds, so it gets the text that a subscription older than the wrapper would have. */
function unseenText(
  selector: Selector,
  { broker, peer, obstacleTo }: Situation,
  isInsisted: boolean,
): Push | undefined {
  const verbatim = broker.verbatim(selector, peer.protocol)
  if (verbatim.verdict === 'refused' || obstacleTo(selector.text)) return undefined
  const hasRest = verbatim.verdict === 'withholds' && verbatim.rest !== undefined
  if (hasRest && obstacleTo(verbatim.rest as string)) return asTyped(selector, { ...verbatim, rest: undefined })
  if (isInsisted || hasRest || !('reason' in verbatim)) return asTyped(selector, verbatim)
  // No subscription can have worked with text that is misread, or that needs a conversion that the broker does not make.
  if (verbatim.isMisread || (selector.convertStrings && peer.protocol !== 'stomp')) return undefined
  if (verbatim.verdict === 'withholds') return asTyped(selector, verbatim)
  throw new SubscriptionError(
    'SUBSCRIPTION_PUSHDOWN',
    `This selector is unsafe on ${broker.name} as typed (${verbatim.reason}), and other text would drop an earlier ` +
      "subscription's backlog. Set durableText to 'rewritten' for a new or empty subscription, or else to 'typed'",
  )
}

function asTyped({ text }: Selector, verbatim: Verbatim): Push {
  const push = { text, exact: verbatim.verdict === 'exact', reason: `Sent as typed: ${keepsBacklog}` }
  if (!('reason' in verbatim)) return push
  const rest = verbatim.verdict === 'withholds' ? verbatim.rest : undefined
  if (rest) return { ...push, rest, reason: `${push.reason}. A second one gets what that misses` }
  return {
    ...push,
    warning: `The text of this durable subscription is not sound on the broker: ${verbatim.reason}. ${startAfresh}`,
  }
}

/** Stored text may be in a broker's dialect, which is not ours to read. */
function parsed(text: string, { convertStrings }: Selector): Selector | undefined {
  try {
    return toSelector(text, { convertStrings })
  } catch {
    return undefined
  }
}
