// A broker drops a durable subscription's backlog when its selector text changes, so the text that it holds comes first.
import type { Broker, Protocol, Translation } from '../brokers/broker.ts'
import { type Selector, toSelector } from '../evaluate/selector.ts'
import { SubscriptionError } from './errors.ts'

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
const startAfresh = 'Delete the durable subscription once it is empty, and subscribe again'

/** `fresh` is what would be pushed if nothing were stored. `stored` is absent where the broker would not say. */
export function durablePush(
  broker: Broker,
  protocol: Protocol,
  selector: Selector,
  fresh: Translation,
  stored: Stored | undefined,
): Push {
  const storage = broker.storedSelector(protocol)
  if (storage === 'replaced') return (fresh.text !== undefined && asTyped(broker, protocol, selector)) || fresh
  if (storage === 'kept' && !stored) {
    const reason = `${broker.name} keeps a durable subscription's first selector, so the client checks each message`
    return { ...fresh, exact: false, reason, mayBeStale: fresh.exact }
  }
  if (!stored?.exists || stored.text === fresh.text) return fresh
  const { text } = stored
  if (text === undefined) return { exact: false, reason: `The client filters: ${keepsBacklog}` }

  const checked = { text, exact: false, reason: `The client checks each message: ${keepsBacklog}` }
  if (text === broker.translate(selector, protocol).text) return checked
  const earlier = parsed(text, selector)
  const typed = earlier && String(earlier) === String(selector) && asTyped(broker, protocol, earlier)
  if (typed) return { ...typed, exact: typed.exact && fresh.text !== undefined }
  if (storage === 'kept') {
    return {
      ...checked,
      warning: `The selector has changed, but the broker sends only what the first one matches. ${startAfresh}`,
    }
  }
  return { ...fresh, warning: 'The selector has changed, so the broker drops the backlog of this durable subscription' }
}

function asTyped(broker: Broker, protocol: Protocol, selector: Selector): Push | undefined {
  const verbatim = broker.verbatim(selector, protocol)
  const push = { text: selector.text, exact: verbatim.verdict === 'exact', reason: `Sent as typed: ${keepsBacklog}` }
  if (verbatim.verdict === 'refused') return undefined
  if (verbatim.verdict === 'harmful') {
    const problem = `This selector is unsafe on ${broker.name} as typed (${verbatim.reason}), and other text would drop the backlog`
    const wayOut = "Set pushdown to 'never' on a new or empty subscription"
    throw new SubscriptionError('SUBSCRIPTION_PUSHDOWN', `${problem}. ${wayOut}`)
  }
  if (verbatim.verdict !== 'withholds') return push
  if (verbatim.rest)
    return { ...push, rest: verbatim.rest, reason: `${push.reason}. A second one gets what that misses` }
  return {
    ...push,
    warning: `The text of this durable subscription misses matches: ${verbatim.reason}. ${startAfresh}`,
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
