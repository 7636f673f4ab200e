export type SubscriptionErrorCode =
  | 'SUBSCRIPTION_OPTION'
  | 'SUBSCRIPTION_PUSHDOWN'
  | 'SUBSCRIPTION_CANNOT_KEEP'
  | 'SUBSCRIPTION_CANNOT_REJECT'
  | 'SUBSCRIPTION_CANNOT_FORWARD'
  | 'SUBSCRIPTION_REFUSED'
  | 'SUBSCRIPTION_CLOSED'

const BRAND = Symbol.for('jms-selector.SubscriptionError')

/** A subscription that could not start or go on. No message was acknowledged on its account. */
export class SubscriptionError extends Error {
  override readonly name = 'SubscriptionError'
  readonly code: SubscriptionErrorCode

  constructor(code: SubscriptionErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? {} : { cause })
    this.code = code
    Object.defineProperty(this, BRAND, {})
  }

  /** Holds for errors from the ES module and the CommonJS copy of the library alike. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return BRAND in Object(value)
  }
}

export const badOption = (problem: string): SubscriptionError => new SubscriptionError('SUBSCRIPTION_OPTION', problem)

export const refusedByBroker = (said: string, cause?: unknown): SubscriptionError =>
  new SubscriptionError('SUBSCRIPTION_REFUSED', `The broker said: ${said}`, cause)

export const closed = (what = 'connection'): SubscriptionError =>
  new SubscriptionError('SUBSCRIPTION_CLOSED', `The ${what} closed`)

export const isClosed = (error: unknown): boolean =>
  error instanceof SubscriptionError && error.code === 'SUBSCRIPTION_CLOSED'

export const cannotKeep = (name: string, cause: string, wayOut: string): SubscriptionError =>
  new SubscriptionError(
    'SUBSCRIPTION_CANNOT_KEEP',
    `Messages that the selector does not match cannot be kept in ${JSON.stringify(name)}: ${cause}. ` +
      `${wayOut}, or set unmatched to 'discard', 'reject' or { forward: name }`,
  )

export const cannotForward = (target: string, cause: unknown): SubscriptionError =>
  new SubscriptionError(
    'SUBSCRIPTION_CANNOT_FORWARD',
    `Cannot forward to ${JSON.stringify(target)}: ${messageOf(cause)}`,
    cause instanceof Error ? cause : undefined,
  )

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))
