import type { Selector } from '../evaluate/selector.ts'

export type Protocol = 'stomp' | 'amqp-1.0' | 'amqp-0-9-1'

/** What a server said about itself when the client connected. */
export interface Peer {
  protocol: Protocol
  /** STOMP's whole `server` header, or AMQP's `product` property. */
  product?: string | undefined
  /** AMQP's `version` property. */
  version?: string | undefined
}

/** A subscription's source, as the user spelled it. */
export interface Destination {
  protocol: Protocol
  name: string
  /** STOMP: the headers of the SUBSCRIBE frame. */
  headers?: Readonly<Record<string, string>>
  /** AMQP 1.0: the source's capabilities. */
  capabilities?: readonly string[]
  /** AMQP 1.0: the source's `durable` is 1 or 2. */
  durable?: boolean
  /** AMQP 1.0: acknowledging removes nothing. */
  isBrowser?: boolean
}

/** A selector in a broker's dialect. The broker never withholds a message that the selector matches. */
export interface Translation {
  /** Absent when there is nothing to push, which is never exact. */
  text?: string
  /** The broker alone gives the right answer. Otherwise it sends a superset. */
  exact: boolean
  /** For the user. When not exact, it names the clauses that the broker cannot run, and why. */
  reason: string
}

/**
 * What a broker makes of a user's text sent byte for byte, as subscriptions older than the wrapper hold it.
 * `isMisread`: its grammar takes the text for another selector.
 */
export type Verbatim =
  | { verdict: 'exact' | 'superset' }
  /**
   * Some matches never arrive, and other messages may. On Classic over STOMP, `rest` selects what the translation does and
   * the user's text does not.
   */
  | { verdict: 'withholds'; reason: string; rest?: string | undefined; isMisread?: true }
  /** `refused`: the broker does not accept the text. `harmful`: it does, and the text can disturb producers. */
  | { verdict: 'refused' | 'harmful'; reason: string; isMisread?: true }

/**
 * What a durable subscription does with selector text. `readable`: attaching with no source returns it. `kept`: the first
 * text stays for good. `replaced`: it cannot be read, and a change drops the backlog.
 */
export type StoredSelector = 'none' | 'readable' | 'kept' | 'replaced'

export interface Broker {
  /** As users know it, such as `ActiveMQ Artemis`. */
  readonly name: string
  readonly protocols: readonly Protocol[]
  /** The protocols on which a rejected message takes the broker's dead-letter route. */
  readonly deadLettersOver: readonly Protocol[]
  /** An AMQP 1.0 source with the distribution mode `copy` removes nothing. */
  readonly browses?: boolean
  recognises(peer: Peer): boolean
  /** Depends on nothing but the selector's tree, its `convertStrings` and the protocol: durable backlogs hang on it. */
  translate(selector: Selector, protocol: Protocol): Translation
  verbatim(selector: Selector, protocol: Protocol): Verbatim
  /** Why this text must not be pushed to this destination, if it must not. */
  obstacleTo?(destination: Destination, text: string): string | undefined
  storedSelector(protocol: Protocol): StoredSelector
  /** True only when the spelling proves that each delivery is this subscriber's own copy. */
  isPrivate(destination: Destination): boolean
  isDurable(destination: Destination): boolean
}
