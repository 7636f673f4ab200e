/** What RabbitMQ tells about a queue. Settings that come from a policy are not among them. */
export interface QueueFacts {
  /** `classic`, `quorum`, `stream`, or whatever else the broker calls it. */
  type: string
  exclusive?: boolean
  /** Absent when the user may not find out. */
  autoDelete?: boolean
  arguments: Readonly<Record<string, unknown>>
  /** Consumers that were there before ours. */
  consumers?: number
  /** Our consumer is to shut all others out. */
  isSoleConsumer?: boolean | undefined
}

export const EXCLUSIVE: QueueFacts = { type: 'classic', exclusive: true, arguments: {} }

export interface Declaration {
  durable: boolean
  autoDelete: boolean
  arguments: Record<string, string | number | boolean>
}

// AMQP 0-9-1 and STOMP cannot ask about a queue, so they learn from how the broker words its refusals.

const MISMATCH = /inequivalent arg '([^']+)'.* but current is (?:the value )?'(.*?)'(?: of type '(\w+)')?/s
const MOST_SETTINGS = 24

/** Each type refuses a consumer with a stream offset and no prefetch, before delivering anything, and gives itself away. */
export function typeIn(refusal = ''): string | undefined {
  if (/prefetch count is not set for stream/.test(refusal)) return 'stream'
  return /of queue type rabbit_(\w+?)_queue/.exec(refusal)?.[1]
}

/** Declares the queue again and again, each time correcting the one setting that the broker's refusal names. */
export async function probeSettings(
  refusalOf: (declaration: Declaration) => Promise<string | undefined>,
  type: string,
): Promise<QueueFacts> {
  const guess: Declaration = { durable: true, autoDelete: false, arguments: { 'x-queue-type': type } }
  for (let round = 0; type !== 'stream' && round < MOST_SETTINGS; round++) {
    const refusal = await refusalOf(guess)
    if (refusal === undefined) return { type, ...guess }
    if (/exclusive access/.test(refusal)) return EXCLUSIVE
    const [, name, value = '', valueType = ''] = MISMATCH.exec(refusal) ?? []
    // STOMP has no header for some arguments, so the same refusal comes again.
    if (!name || name in guess.arguments) break
    if (name === 'durable') guess.durable = false
    else if (name === 'auto_delete') guess.autoDelete = true
    else if (valueType.endsWith('str')) guess.arguments[name] = value
    else guess.arguments[name] = valueType === 'bool' ? value === 'true' : Number(value)
  }
  // The broker compares arguments last, so having learned one settles the rest.
  const learned = guess.autoDelete || Object.keys(guess.arguments).length > 1
  return learned ? { type, ...guess } : { type, arguments: {} }
}
