import { InvalidSelectorError } from '../syntax/error.ts'
import { isLong } from '../syntax/numbers.ts'
import { printList, printName, printNumber, printString } from '../syntax/printer.ts'
import type { CompileOptions } from './predicate.ts'
import { combineOptions, compile, Selector, toSelector } from './selector.ts'

// No parsed JSON can hold a symbol, so no outside input can pass for a fragment.
const TEXT: unique symbol = /* @__PURE__ */ Symbol.for('jms-selector.fragment')

/** A piece for the `selector` template, made by `like` or `identifier`. */
export interface SelectorFragment {
  readonly [TEXT]: string
}

/** What the `selector` template takes. A date stands for its milliseconds. */
export type SelectorValue = string | number | bigint | boolean | Date | readonly string[] | Selector | SelectorFragment

/** A template's own text. A string that is passed in its place may already hold a user's. */
function partsOf(strings: TemplateStringsArray): string[] {
  if (!Array.isArray(strings?.raw)) throw new TypeError('Use this as a template tag, without parentheses')
  return strings.map((part, at) => part ?? strings.raw[at])
}

function printValue(value: unknown, refuse: (what: string, advice?: string) => never): string {
  if (typeof value === 'string') return printString(value)
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE'
  if (typeof value === 'number') return Number.isFinite(value) ? printNumber(value) : refuse(`${value}`)
  if (typeof value === 'bigint') return isLong(value) ? printNumber(value) : refuse('A bigint past 64 bits')
  if (value == null) return refuse(`${value}`, 'Use IS NULL to test for an absent value')
  if (value instanceof Date) return Number.isNaN(+value) ? refuse('An invalid date') : printNumber(+value)
  if (value instanceof Selector) return `(${String(value) || 'TRUE'})`
  if (Array.isArray(value)) {
    if (!value.length) return refuse('An empty list', 'IN needs at least one string')
    const items: unknown[] = [...value]
    if (items.every((item) => typeof item === 'string')) return printList(items)
    return refuse('A list of anything but strings', 'IN takes only strings; compare numbers with = and OR')
  }
  return (value as Partial<SelectorFragment>)[TEXT] ?? refuse(`A value of type ${typeof value}`)
}

/**
 * Builds a selector in which every interpolated value stays a value, whatever it holds.
 *
 * @example selector`color = ${input} AND size IN ${['S', 'M']} AND JMSTimestamp > ${date}`
 * @throws InvalidSelectorError for a value that has no literal, or that stands inside quotes
 */
export function selector(strings: TemplateStringsArray, ...values: SelectorValue[]): Selector {
  let text = ''
  let options: CompileOptions = {}
  for (const [at, part] of partsOf(strings).entries()) {
    text += part
    if (at === strings.length - 1) break
    const refuse = (problem: string, advice?: string): never => {
      throw new InvalidSelectorError('SELECTOR_VALUE', problem, `${text}\${…}`, text.length, advice)
    }
    // There, a value's own opening quote would close the string and its content would be read as syntax.
    if (/['"]/.test(part.replace(/'[^']*'|"[^"]*"/g, ''))) {
      refuse('A value stands inside quotes', 'Remove the quotes; build a LIKE pattern with the like template')
    }
    const value = values[at]
    if (value instanceof Selector) options = combineOptions(options, value.options)
    // Spaces keep a value from fusing with the token beside it.
    const printed = printValue(value, (what, advice) => refuse(`${what} has no literal`, advice))
    text += `${part.endsWith(' ') ? '' : ' '}${printed}${strings[at + 1]?.startsWith(' ') ? '' : ' '}`
  }
  return compile(String(toSelector(text)), options)
}

/**
 * A LIKE pattern in which `%` and `_` are wildcards only in the template's own text, never in a value.
 *
 * @example selector`title LIKE ${like`%${input}%`}`
 */
export function like(strings: TemplateStringsArray, ...values: string[]): SelectorFragment {
  if (values.some((value) => typeof value !== 'string')) throw new TypeError('A LIKE pattern takes only strings')
  const parts = partsOf(strings)
  if (!values.some((value) => /[%_]/.test(value))) return { [TEXT]: printString(String.raw({ raw: parts }, ...values)) }
  const raw = parts.map((part) => part.replaceAll('!', '!!'))
  const pattern = String.raw({ raw }, ...values.map((value) => value.replace(/[!%_]/g, '!$&')))
  return { [TEXT]: `${printString(pattern)} ESCAPE '!'` }
}

/**
 * A header or property name that is known only at run time.
 *
 * @example selector`${identifier(field)} = ${input}`
 */
export function identifier(name: string): SelectorFragment {
  if (typeof name !== 'string' || !name) throw new TypeError('A name must be a string that is not empty')
  return { [TEXT]: printName(name) }
}
