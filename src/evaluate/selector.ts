import { type Printed, printJunction, printNot, toPrinted } from '../syntax/compose.ts'
import { parse } from '../syntax/parse.ts'
import { print } from '../syntax/printer.ts'
import { type Expression, namesIn } from '../syntax/tree.ts'
import { toCheck } from './check.ts'
import type { Predicate } from './closures.ts'
import { type Explanation, explain } from './explain.ts'
import { truthOf } from './interpret.ts'
import { type JmsMessage, jmsView } from './jms-message.ts'
import type { MessageView } from './message-view.ts'
import { type CompileOptions, scopeOf, toPredicate } from './predicate.ts'
import { findWarnings, type SelectorWarning } from './warnings.ts'

const BRAND = Symbol.for('jms-selector.Selector')
const NO_OPTIONS: CompileOptions = {}

/** What is worked out from the text on first use. Most selectors never need any of it, and so stay small. */
interface Derived {
  tree?: Expression
  printed?: Printed
  isBuilt?: true
  names?: readonly string[]
  warnings?: readonly SelectorWarning[]
  evaluate?: (message: JmsMessage) => boolean | null
}

/** A compiled selector. It never changes. Make one with `compile` or the `selector` template. */
export class Selector {
  /** Whether the selector is TRUE for a message. It never throws, and works detached: `messages.filter(polo.matches)`. */
  readonly matches: (message: JmsMessage) => boolean
  /** The text as it was typed, or the standard text of a selector that was built. Positions refer to it. */
  readonly text: string
  /** @internal Only what was asked for explicitly. */
  readonly options: CompileOptions
  #derived: Derived | undefined

  /** @internal The text must be valid. Without `matches`, that is compiled on first use. */
  constructor(text: string, options: CompileOptions, derived?: Derived, matches?: Predicate<JmsMessage>) {
    this.matches = matches ?? compileOnFirstUse(this)
    this.text = text
    this.options = options
    this.#derived = derived
  }

  /** Holds for selectors from the ES module and the CommonJS copy of the library alike. */
  static [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && BRAND in value
  }

  /** @internal */
  get [BRAND](): true {
    return true
  }

  get convertStrings(): boolean {
    return this.options.convertStrings ?? false
  }

  /** @internal */
  get tree(): Expression {
    return this.#once('tree', () => parse(this.text))
  }

  /** @internal The text is empty or white space, which matches every message. */
  get isBlank(): boolean {
    // A built selector's text is left unread, so that a chain of `and` calls stays linear.
    return !this.#derived?.isBuilt && this.tree.end === 0
  }

  /** The headers and properties that the selector reads, in the order of the text. */
  get names(): readonly string[] {
    return this.#once('names', () => namesIn(this.tree))
  }

  /** What is valid, but probably not what was meant. */
  get warnings(): readonly SelectorWarning[] {
    return this.#once('warnings', () => findWarnings(this.text, this.tree, this.convertStrings))
  }

  /** The answer in three-valued logic, where `null` is UNKNOWN. */
  evaluate(message: JmsMessage): boolean | null {
    return this.#once('evaluate', () => truthOf(this.tree, scopeOf(jmsView, this.convertStrings)))(message)
  }

  /** Each clause with the values that it saw. `String()` of the result is a report for people. */
  explain(message: JmsMessage): Explanation {
    return explain(this.text, this.tree, scopeOf(jmsView, this.convertStrings), message)
  }

  /** A selector that needs both to be true. Each side keeps its own precedence. */
  and(other: string | Selector): Selector {
    return this.#join('and', toSelector(other))
  }

  /** A selector that needs either to be true. */
  or(other: string | Selector): Selector {
    return this.#join('or', toSelector(other))
  }

  /** A selector that needs this one to be false. What is UNKNOWN stays so, and matches neither. */
  not(): Selector {
    return built(printNot(this.#printed), this.options)
  }

  /** Standard JMS text that compiles to the same selector. */
  toString(): string {
    return this.isBlank ? '' : print(this.tree)
  }

  get #printed(): Printed {
    return this.#once('printed', () => toPrinted(this.tree))
  }

  #join(kind: 'and' | 'or', other: Selector): Selector {
    const options = combineOptions(this.options, other.options)
    const [left, right] = [this, other].filter((side) => !side.isBlank).map((side) => side.#printed)
    if (left && right) return built(printJunction(kind, left, right), options)
    return left && kind === 'and' ? built(left, options) : new Selector('', options)
  }

  #once<K extends keyof Derived>(key: K, make: () => NonNullable<Derived[K]>): NonNullable<Derived[K]> {
    this.#derived ??= {}
    this.#derived[key] ??= make()
    return this.#derived[key] as NonNullable<Derived[K]>
  }
}

function built(printed: Printed, options: CompileOptions): Selector {
  return new Selector(printed.text, options, { printed, isBuilt: true })
}

function compileOnFirstUse(selector: Selector): Predicate<JmsMessage> {
  let matches: Predicate<JmsMessage> | undefined
  return (message) => {
    if (!matches) {
      matches = matcher(selector, jmsView)
      Reflect.set(selector, 'matches', matches)
    }
    return matches(message)
  }
}

/** The options of a selector that is made of two. */
export function combineOptions(a: CompileOptions, b: CompileOptions): CompileOptions {
  if (a.convertStrings === !(b.convertStrings ?? a.convertStrings)) {
    throw new TypeError('Cannot combine selectors that differ in convertStrings')
  }
  return { convertStrings: a.convertStrings ?? b.convertStrings, codegen: a.codegen === false ? false : b.codegen }
}

function settle(input: string | Selector, options?: CompileOptions, fallback?: CompileOptions): CompileOptions {
  if (typeof input !== 'string' && !(input instanceof Selector)) {
    throw new TypeError(`A selector must be a string or a Selector, not ${input === null ? null : typeof input}`)
  }
  const own = typeof input === 'string' ? NO_OPTIONS : input.options
  const convertStrings = options?.convertStrings ?? own.convertStrings ?? fallback?.convertStrings
  const codegen = options?.codegen ?? own.codegen
  if (convertStrings === own.convertStrings && codegen === own.codegen) return own
  // These stand in generated code.
  if (typeof (convertStrings ?? true) !== 'boolean' || typeof (codegen ?? true) !== 'boolean') {
    throw new TypeError('convertStrings and codegen must be true or false')
  }
  return { convertStrings, codegen }
}

/**
 * Compiles a JMS message selector. Empty text matches every message.
 *
 * @example compile("shirtType = 'polo'").matches({ headers: {}, properties: { shirtType: 'polo' } })
 * @throws InvalidSelectorError
 */
export function compile(input: string | Selector, options?: CompileOptions): Selector {
  const settled = settle(input, options)
  const text = typeof input === 'string' ? input : input.text
  return new Selector(text, settled, undefined, toPredicate(toCheck(parse(text)), jmsView, settled))
}

/** An explicit option wins, then what a `Selector` was explicitly compiled with, then the fallback. */
export function toSelector(input: string | Selector, options?: CompileOptions, fallback?: CompileOptions): Selector {
  const settled = settle(input, options, fallback)
  if (typeof input === 'string') return new Selector(input, settled, { tree: parse(input) })
  // One from the library's other copy is made again, since its private fields are out of reach.
  const isOurs = Object.getPrototypeOf(input) === Selector.prototype
  return isOurs && settled === input.options ? input : new Selector(input.text, settled)
}

/** The verdict straight from a client's own message. Code is cached for each view, so keep views long-lived. */
export function matcher<M>(selector: Selector, view: MessageView<M>): (message: M) => boolean {
  return toPredicate(toCheck(selector.tree), view, selector.options)
}
