import { type Selector, toSelector } from '../evaluate/selector.ts'
import { badOption } from './errors.ts'
import { defaultLogger, type Logger } from './logger.ts'

export type Unmatched = 'keep' | 'discard' | 'reject' | { forward: string }

export interface SelectorOptions {
  /** JMS selector text, or a compiled selector. Empty means none. */
  selector?: string | Selector | undefined
  /** `'auto'`, the default, pushes all that is sound. `'require'` fails unless the broker does all the filtering. */
  pushdown?: 'auto' | 'require' | 'never' | undefined
  /**
   * What happens to a delivered message that no local subscription selects. Default: `'discard'` where the delivery is
   * this subscriber's own copy, and `'keep'` everywhere else.
   */
  unmatched?: Unmatched | undefined
  /** Text such as `'150'` compares as a number. Default: on for STOMP, off elsewhere. */
  convertStrings?: boolean | undefined
  /**
   * The longest that unmatched messages are held, in milliseconds, while no other consumer is seen. Lower it where
   * others poll the queue with `get`. Default: 30,000, and 240,000 where they are given back as copies.
   */
  maxHold?: number | undefined
  /**
   * The text that a durable subscription on ActiveMQ Classic is given. `'typed'` keeps the backlog of one that was made
   * without this library. `'rewritten'` is better for a new one. Default: as typed wherever that is safe.
   */
  durableText?: 'typed' | 'rewritten' | undefined
  /** Default: pino at `warn`, to standard error. */
  logger?: Logger | undefined
  /** Gets a failure after `ready`. Without it, the failure goes to the client's own error path and the log. */
  onError?: ((error: Error) => void) | undefined
}

export interface Settings extends Omit<SelectorOptions, 'selector' | 'convertStrings'> {
  /** Absent when the subscription takes everything. */
  selector: Selector | undefined
  logger: Logger
}

const isOneOf =
  (...allowed: unknown[]) =>
  (value: unknown) =>
    allowed.includes(value)

const CHECKS: Record<keyof SelectorOptions, [accepts: (value: never) => unknown, expected: string] | undefined> = {
  selector: undefined,
  pushdown: [isOneOf('auto', 'require', 'never'), "'auto', 'require' or 'never'"],
  unmatched: [
    (value: { forward: unknown }) =>
      isOneOf('keep', 'discard', 'reject')(value) || (typeof value.forward === 'string' && value.forward),
    "'keep', 'discard', 'reject' or { forward: name }",
  ],
  durableText: [isOneOf('typed', 'rewritten'), "'typed' or 'rewritten'"],
  convertStrings: [isOneOf(true, false), 'true or false'],
  maxHold: [(value) => typeof value === 'number' && value > 0 && value <= 240_000, 'from 1 to 240000 milliseconds'],
  logger: [(value: Partial<Logger>) => value.debug && value.warn && value.error, 'a pino logger'],
  onError: [(value) => typeof value === 'function', 'a function'],
}

/** Our options, checked, out of objects that may hold a client's options too. Later ones win. */
export function ourOptions(...layers: (SelectorOptions | undefined)[]): SelectorOptions {
  const options: Record<string, unknown> = {}
  for (const [name, check] of Object.entries(CHECKS)) {
    for (const layer of layers) options[name] = layer?.[name as keyof SelectorOptions] ?? options[name]
    if (check && options[name] !== undefined && !check[0](options[name] as never)) {
      throw badOption(`${name} must be ${check[1]}`)
    }
  }
  return options
}

/** What is left for the client. */
export function theirOptions<T extends object>(options: T | undefined): Omit<T, keyof SelectorOptions> {
  return Object.fromEntries(Object.entries(options ?? {}).filter(([name]) => !Object.hasOwn(CHECKS, name))) as T
}

/** @throws InvalidSelectorError */
export function toSettings(options: SelectorOptions, convertsByDefault = false): Settings {
  const { convertStrings, logger = defaultLogger } = options
  const selector = toSelector(options.selector ?? '', { convertStrings }, { convertStrings: convertsByDefault })
  return { ...options, logger, selector: selector.isBlank ? undefined : selector }
}
