import type { Selector } from '../../evaluate/selector.ts'
import { children, type Expression, isLiteral, type Not, namesIn, walk } from '../../syntax/tree.ts'
import type { Verbatim } from '../broker.ts'
import { isNumberHeader } from '../dialect.ts'
import { clauseOf } from '../translate.ts'
import { type Flavour, isJavaName } from './dialect.ts'

export interface Reading {
  /** The broker reads text as numbers and booleans. */
  converts: boolean
  /** Classic has no quoted names, and an exception in its selectors reaches the producer. */
  isClassic: boolean
}

const WORST_FIRST = ['refused', 'harmful', 'withholds', 'superset'] as const

type Fault = [verdict: (typeof WORST_FIRST)[number], why: string]

/** What the broker makes of the user's own text, on values of the types that the selector uses them as. */
export function verbatimOn(selector: Selector, flavour: Flavour, { converts, isClassic }: Reading): Verbatim {
  const { text, convertStrings } = selector
  const typed = (node: Expression) => text.slice(node.start, node.end)

  function isRefused(node: Expression): boolean {
    if (node.kind === 'name') return typed(node)[0] === '"' ? isClassic : !isJavaName(node.name)
    if (node.kind === 'number') return /^\W*(0(x.*|\d*)l|(?!0x)\d.*[df])$/i.test(typed(node))
    return node.kind === 'like' && node.escape?.length === 2
  }

  function bareNot({ operand, start }: Not): Fault | undefined {
    const before = text.slice(start, operand.start)
    if (before.includes('(') || operand.kind === 'not' || children(operand).length === 0) return undefined
    // The broker negates the first name or bracket, and takes the result as an operand of anything but IN and an ordering.
    const subject = children(operand)[0] as Expression
    let head = subject
    while (head.kind === 'arithmetic' && head.start === operand.start) head = head.first
    const takesCondition =
      operand.kind === 'comparison' ? /^(=|<>)$/.test(operand.operator) : /like|null/.test(operand.kind)
    const parses = !/^(string|number|sign|arithmetic)$/.test(head.kind) && (head !== subject || takesCondition)
    if (parses && isClassic && converts && operand.kind === 'comparison' && /string|name/.test(operand.right.kind)) {
      return ['harmful', "the broker compares NOT's result with text, which fails the producer's send"]
    }
    return [parses ? 'withholds' : 'refused', 'the broker applies NOT to the first name alone']
  }

  function isRenamed(name: string): boolean {
    try {
      return name === 'JMSXGroupSeq' || flavour.spell(name).replaceAll('"', '') !== name
    } catch {
      return true
    }
  }

  function predicate(node: Expression, positive: boolean): Fault | undefined {
    const names = namesIn(node)
    const [subject = node, ...others] = children(node)
    if (names.some(isRenamed)) return ['withholds', 'the broker has another name for it']
    if (subject.kind !== 'name' || !others.every(isLiteral)) {
      return isLiteral(node) ? undefined : ['withholds', 'the broker is sound only with a name against a literal']
    }

    const { name } = subject
    const strings =
      node.kind === 'in' ? node.values : others.flatMap((side) => (side.kind === 'string' ? side.value : []))
    const isRespelled = (value: string) => flavour.forms(name, value).some((form) => form !== value)
    if (node.kind === 'like' ? name === 'JMSMessageID' && !node.pattern.startsWith('ID:') : strings.some(isRespelled)) {
      return ['withholds', 'the broker spells such an id otherwise']
    }

    const isOnText = strings.length > 0 || node.kind === 'like' || node.kind === 'is-null'
    if (isOnText || isNumberHeader(name)) return undefined
    const isConverted = converts && node.kind !== 'name'
    if (!convertStrings)
      return isConverted ? [positive ? 'superset' : 'withholds', 'the broker converts text'] : undefined
    if (!isConverted) return ['withholds', 'the broker does not convert text here']
    const hasInteger = others.some((side) => side.kind === 'number' && /^[^.e]*$|x/i.test(typed(side)))
    return hasInteger ? ['withholds', "against a whole number, the broker misses text such as '1.5'"] : undefined
  }

  const found = new Map<Fault[0], string>()
  function note(node: Expression, fault: Fault | undefined): void {
    if (fault && !found.has(fault[0])) found.set(fault[0], `${clauseOf(selector, node)}: ${fault[1]}`)
  }

  function check(node: Expression, positive: boolean): void {
    const isNot = node.kind === 'not'
    if (!isNot && !('operands' in node)) note(node, predicate(node, positive))
    else for (const operand of children(node)) check(operand, positive !== isNot)
  }

  let isMisread = false
  walk(selector.tree, (node) => {
    if (isRefused(node)) note(node, ['refused', 'the broker has no such syntax'])
    const misreading = node.kind === 'not' ? bareNot(node) : undefined
    isMisread ||= misreading !== undefined
    note(node, misreading)
    if (isClassic && (node.kind === 'arithmetic' || node.kind === 'sign') && !namesIn(node).every(isNumberHeader)) {
      note(node, ['harmful', "arithmetic that meets text fails the producer's send"])
    }
  })
  check(selector.tree, true)
  const verdict = WORST_FIRST.find((each) => found.has(each))
  if (!verdict || verdict === 'superset') return { verdict: verdict ?? 'exact' }
  return { verdict, reason: found.get(verdict) as string, ...(isMisread ? { isMisread } : {}) }
}
