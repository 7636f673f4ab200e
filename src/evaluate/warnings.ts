import { INVISIBLE, oneLine } from '../syntax/printable.ts'
import { type Expression, HEADER_NAMES, isHeaderName, namesIn, typeOf, walk } from '../syntax/tree.ts'
import { type Check, isGroup, type Leaf, toCheck } from './check.ts'
import { toClosure } from './closures.ts'

export type SelectorWarningCode =
  | 'SELECTOR_HYPHENATED_NAME'
  | 'SELECTOR_HEADER_CASE'
  | 'SELECTOR_INVISIBLE_CHARACTER'
  | 'SELECTOR_LIKE_STAR'
  | 'SELECTOR_UNQUOTED_STRING'
  | 'SELECTOR_NEVER_TRUE'

/** Something valid, but probably not what was meant. */
export interface SelectorWarning {
  code: SelectorWarningCode
  message: string
  /** An offset into the selector's text. */
  position: number
}

const MOST_WARNINGS = 20

export function findWarnings(text: string, tree: Expression, convert: boolean): SelectorWarning[] {
  const warnings: SelectorWarning[] = []
  function warn(code: SelectorWarningCode, position: number, message: string): void {
    if (warnings.length < MOST_WARNINGS) warnings.push({ code, message, position })
  }
  const source = (node: Expression): string => oneLine(text.slice(node.start, node.end))

  let hyphenatedEnd = 0
  walk(tree, (node) => {
    if (node.kind === 'name') {
      const { name, start, end } = node
      const header = !isHeaderName(name) && HEADER_NAMES.find((known) => known.toLowerCase() === name.toLowerCase())
      if (header) warn('SELECTOR_HEADER_CASE', start, `${source(node)} is a property; the header is ${header}`)
      if (/[^ -~]/.test(name) && name.search(INVISIBLE) >= 0) {
        warn('SELECTOR_INVISIBLE_CHARACTER', start, `${source(node)} holds an invisible character`)
      }
      const [whole] = (text[end] === '-' && /^[\p{L}\w$]+-\p{L}[-\p{L}\w$]*/u.exec(text.slice(start, end + 60))) || []
      if (whole && start >= hyphenatedEnd) {
        hyphenatedEnd = start + whole.length
        warn('SELECTOR_HYPHENATED_NAME', start, `${whole} is a subtraction; for one name, write "${whole}"`)
      }
    } else if (node.kind === 'like' && node.pattern.includes('*') && !node.pattern.includes('%')) {
      warn('SELECTOR_LIKE_STAR', node.start, `In ${source(node)}, * is an ordinary character; the wildcard is %`)
    } else if (node.kind === 'comparison' && /^(=|<>)$/.test(node.operator) && node.left.kind === 'name') {
      const { right } = node
      // Parentheses, camelCase and snake_case all say that a property is meant.
      if (right.kind === 'name' && right.end === node.end && !/^JMS|^[a-z][a-z\d]*[A-Z_]/.test(right.name)) {
        const message = `${source(node)} compares two properties; for a string, write '${source(right)}'`
        warn('SELECTOR_UNQUOTED_STRING', right.start, message)
      }
    }
  })

  function visit(check: Check): void {
    const byName = new Map<string, Leaf[]>()
    const never = (nodes: Expression[]): void => {
      const clauses = [...new Set(nodes.slice(0, 4).map(source))].join(' with ')
      warn(
        'SELECTOR_NEVER_TRUE',
        nodes[0]?.start ?? 0,
        `${clauses} can never be ${'inverted' in check && check.inverted ? 'false' : 'true'}`,
      )
    }
    for (const part of isGroup(check) ? check.checks : [check]) {
      if (isGroup(part) || check.kind === 'any') visit(part)
      else if (part.kind !== 'general') byName.get(part.name)?.push(part) ?? byName.set(part.name, [part])
      else if (isImpossible(part.node, part)) never([part.node])
    }
    for (const [name, leaves] of byName)
      if (!isSatisfiable(name, leaves, convert)) never(leaves.map((leaf) => leaf.node))
  }
  visit(toCheck(tree))
  return warnings.sort((a, b) => a.position - b.position)
}

const holds = (check: Check, value: unknown, convert: boolean): boolean =>
  toClosure(check, { convert, read: () => () => value })(undefined)

function isImpossible(node: Expression, check: Check & { inverted: boolean }): boolean {
  if (node.kind !== 'comparison') return false
  if (!namesIn(node).length) return !holds(check, null, false)
  return !check.inverted && /^(numberstring|stringnumber)$/.test(typeOf(node.left) + typeOf(node.right))
}

/** False only when it is certain that no value passes all of a name's tests. */
function isSatisfiable(name: string, leaves: Leaf[], convert: boolean): boolean {
  let low: number | bigint = -Infinity
  let high: number | bigint = Infinity
  let candidates: readonly unknown[] | undefined
  if (name === 'JMSPriority') candidates = [null, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  if (name === 'JMSDeliveryMode') candidates = [null, 'PERSISTENT', 'NON_PERSISTENT']
  for (const leaf of leaves) {
    if (leaf.inverted) continue
    if (leaf.kind === 'range') {
      if (leaf.low > low) low = leaf.low
      if (leaf.high < high) high = leaf.high
      if (!convert && /^JMS(Type|MessageID|CorrelationID)$/.test(name)) return false
    } else if (leaf.kind === 'null') candidates = [null]
    else if (name === 'JMSTimestamp') return false
    else if (leaf.kind === 'boolean') candidates ??= convert ? undefined : [leaf.value]
    else if (leaf.kind === 'in' && !leaf.negated) candidates ??= leaf.values
  }
  if (low > high) return false
  if (!candidates || candidates.length * leaves.length > 1e4) return true
  const tests = leaves.map((leaf) => toClosure<unknown>(leaf, { convert, read: () => (value) => value }))
  return candidates.some((value) => tests.every((test) => test(value)))
}
