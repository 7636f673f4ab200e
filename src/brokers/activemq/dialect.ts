import { type Expression, namesIn, walk } from '../../syntax/tree.ts'
import {
  type Dialect,
  type Inexact,
  inList,
  isNumberHeader,
  like,
  numberLiteral,
  type Pattern,
  pointsOf,
  refuse,
  stringLiteral,
} from '../dialect.ts'
import { all, and, any, asOneTerm, type Formula, not, or, render } from '../formula.ts'
import { compareArithmetic, compareNumber, equalNumbers, INFINITY } from './numbers.ts'

/** Where Artemis and Classic differ. */
export interface Flavour {
  /** The broker's spelling of a name. Throws `Inexact` if it has none. */
  spell(name: string): string
  /** Every value that the broker's selector may see for this value of a name. */
  forms(name: string, value: string): string[]
  /** The broker rewrites this string literal, and its escape character must disguise it. */
  isRewritten?(literal: string): boolean
  /** A LIKE with several `%`, which these brokers match by backtracking. */
  isLongLike(subject: string, pattern: Pattern): Formula
  /** Keeps out the values on which `<` throws. */
  isComparable?(subject: string): string
  /** Text that may spell a number, and that the broker's arithmetic cannot take. */
  defeatsArithmetic(subject: string): Formula
  /** In bytes, as a frame carries it. */
  longest: number
}

/** These brokers take any text but `true` for FALSE. */
const FALSE_IN_ANY_CASE = Array.from({ length: 32 }, (_, bits) =>
  stringLiteral('false'.replace(/./g, (letter, at) => ((bits >> at) & 1 ? letter.toUpperCase() : letter))),
)

/** Java evaluates both a pattern and a sum by recursion. */
const MOST_WILDCARDS = 500
const MOST_OPERANDS = 100

export const isJavaName = (name: string): boolean =>
  /^[a-z_$][\w$]*$/i.test(name) && !/^(not|and|or|between|like|escape|in|is|true|false|null|xpath|xquery)$/i.test(name)

/** `brokerConverts`: the broker will read text as numbers and booleans, whether or not the selector does. */
export function activemqDialect(flavour: Flavour, convertStrings: boolean, brokerConverts: boolean): Dialect {
  const { spell } = flavour
  const isText = (name: string) => `${spell(name)} LIKE '%'`
  const isTyped = (name: string) => `${spell(name)} NOT LIKE '%'`

  /** The broker's value of these names is not the engine's, so only tests against text can be mapped. */
  function plain(name: string): string {
    if (/^JMS(MessageID|DeliveryMode)$/.test(name)) refuse(`it has its own spelling of ${name}`)
    return spell(name)
  }

  /** Java also parses `5d`, `5f` and `NaN`, but none of them with a `d` added. One term, so that an OR can share it. */
  function numberGuard(name: string): Formula {
    const ifText = convertStrings && `${plain(name)} + 'd' < ${INFINITY}`
    const guard = and(!brokerConverts || or(isTyped(name), ifText), flavour.isComparable?.(spell(name)) ?? true)
    return asOneTerm(guard)
  }

  const isNumber = (name: string) => isNumberHeader(name) || and(numberGuard(name), `${spell(name)} >= -${INFINITY}`)

  function isBoolean(name: string, value: boolean): Formula {
    const test = `${convertStrings ? plain(name) : spell(name)} = ${render(value)}`
    if (!brokerConverts || (convertStrings && value)) return test
    return and(test, or(isTyped(name), convertStrings && inList(spell(name), FALSE_IN_ANY_CASE)))
  }

  function isLike(name: string, pattern: Pattern): Formula {
    if (pattern.length + pattern.flat().filter((point) => point < 0).length > MOST_WILDCARDS) {
      refuse('its pattern has too many wildcards')
    }
    if (pattern.length > 3) return flavour.isLongLike(spell(name), pattern)
    const test = like(spell(name), pattern)
    return flavour.isRewritten?.(test) ? like(spell(name), pattern, 'P') : test
  }

  function equalNames(a: string, b: string, wanted: boolean): Formula {
    const withTyped = (name: string, typed: string) => {
      const equal = equalNumbers(plain(name), plain(typed))
      const booleans = [true, false].map((value) =>
        and(`${spell(typed)} = ${render(value)}`, isBoolean(name, value === wanted)),
      )
      return and(isTyped(typed), or(and(isNumber(typed), isNumber(name), wanted ? equal : not(equal)), ...booleans))
    }
    const bothText = and(isText(a), isText(b), `${spell(a)} ${wanted ? '=' : '<>'} ${spell(b)}`)
    return or(bothText, withTyped(a, b), convertStrings && withTyped(b, a))
  }

  return {
    isText,
    isBoolean,
    // An unset JMSXGroupSeq reads as 0.
    isNull: (name, wanted) =>
      `${spell(name)} ${name === 'JMSXGroupSeq' ? (wanted ? '<= 0' : '> 0') : `IS ${wanted ? '' : 'NOT '}NULL`}`,

    // Never `=`, which converts the literal, and on Classic throws on meeting a boolean.
    isIn(name, values) {
      const forms = values.flatMap((value) => flavour.forms(name, value))
      const isRewritten = (form: string) => flavour.isRewritten?.(stringLiteral(form))
      const literals = forms.filter((form) => !isRewritten(form)).map(stringLiteral)
      const disguised = forms.filter(isRewritten).map((form) => isLike(name, [pointsOf(form)]))
      return any([literals.length > 0 && inList(spell(name), literals), ...disguised])
    },

    isLike(name, pattern) {
      const [first = [], ...others] = pattern
      const prefix = pointsOf('ID:')
      const lacksPrefix = name === 'JMSMessageID' && prefix.some((point, at) => first[at] !== point)
      if (!lacksPrefix) return isLike(name, pattern)
      // The broker puts ID: before a message id that lacks it.
      try {
        return or(isLike(name, pattern), isLike(name, [[...prefix, ...first], ...others]))
      } catch (error) {
        // The superset of one form is none of the other.
        return refuse((error as Inexact).why)
      }
    },

    compare(name, operator, value) {
      if (isNumberHeader(name)) return `${spell(name)} ${operator} ${numberLiteral(value)}`
      const isSet = name !== 'JMSXGroupSeq' || `${spell(name)} > 0`
      return and(numberGuard(name), isSet, compareNumber(spell(name), operator, value))
    },

    relate(left, operator, right) {
      if (left.kind === 'name' && right.kind === 'name' && (operator === '=' || operator === '<>')) {
        return equalNames(left.name, right.name, operator === '=')
      }
      let operands = 0
      for (const side of [left, right]) walk(side, () => operands++)
      if (operands > MOST_OPERANDS) refuse('its arithmetic is too long')
      const names = [left, right].flatMap(namesIn).filter((name) => !isNumberHeader(name))
      const test = and(all(names.map(isNumber)), compareArithmetic(left, operator, right, plain))
      if (!convertStrings || names.length === 0) return test
      const superset = any([...names.map((name) => flavour.defeatsArithmetic(spell(name))), test])
      return refuse(
        'it cannot do this arithmetic on every number that is text (if none is, turn convertStrings off)',
        superset,
      )
    },

    // Over STOMP each of these characters takes two bytes.
    size: (text) => new TextEncoder().encode(text.replace(/[:\\\n\r]/g, '..')).length / flavour.longest,
  }
}

/** Only then does it matter whether the broker converts text. */
export function readsNumbersOrBooleans(tree: Expression): boolean {
  if (tree.kind === 'not') return readsNumbersOrBooleans(tree.operand)
  if ('operands' in tree) return tree.operands.some(readsNumbersOrBooleans)
  const isOnText =
    tree.kind === 'comparison'
      ? tree.left.kind === 'string' || tree.right.kind === 'string'
      : /^(in|like|is-null)$/.test(tree.kind)
  return !isOnText && !namesIn(tree).every(isNumberHeader)
}
