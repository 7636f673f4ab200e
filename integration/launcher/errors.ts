import type { BrokerName } from './broker.ts'

export type BrokerErrorCode =
  /** Something the broker needs is not on this machine or could not be downloaded. The message says how to get it. */
  | 'BROKER_UNAVAILABLE'
  /** The broker was started but did not come up. The message ends with its log. */
  | 'BROKER_FAILED'

export class BrokerError extends Error {
  override readonly name = 'BrokerError'
  readonly code: BrokerErrorCode
  readonly broker: BrokerName

  constructor(code: BrokerErrorCode, broker: BrokerName, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
    this.broker = broker
  }
}

/** Something is missing from this machine. `startBroker` adds the broker's name and how to get it. */
export class Missing extends Error {}
