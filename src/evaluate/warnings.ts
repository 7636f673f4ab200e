import { INVISIBLE, oneLine } from '../syntax/printable.ts'
import { type Expression, HEADER_NAMES, isHeaderName, type Span, walk } from '../syntax/tree.ts'
import { toCheck } from './check.ts'
import { findContradictions } from './never-true.ts'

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
  const source = (node: Span): string => oneLine(text.slice(node.start, node.end))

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

  findContradictions(toCheck(tree), convert, (clauses) => {
    const message = `The condition at ${clauses.slice(0, 4).map(source).join(' with ')} can never be true`
    warn('SELECTOR_NEVER_TRUE', clauses[0]?.start ?? 0, message)
  })
  return warnings.sort((a, b) => a.position - b.position)
}
