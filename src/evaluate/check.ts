/**
 * A selector as the fast evaluators and the index want it. NOT is pushed down to the leaves, so each part only answers
 * "does this hold?" and UNKNOWN needs no value at run time.
 */
import { isSafe, type Numeric } from '../syntax/numbers.ts'
import { type Comparison, type Expression, MIRRORED, type Span } from '../syntax/tree.ts'
import { asComparisons } from './interpret.ts'
import { type Pattern, readPattern } from './like.ts'

type Test =
  /** A number, with both ends included. */
  | { kind: 'range'; low: Numeric; high: Numeric }
  /** A string that is listed, or with `negated` one that is not. */
  | { kind: 'in'; values: readonly string[]; negated: boolean }
  | { kind: 'like'; pattern: Pattern; negated: boolean }
  | { kind: 'boolean'; value: boolean }
  | { kind: 'null' }

/** A test of one name against constants. With `inverted`, the value must be present and fail the test. */
export type Leaf = Test & { name: string; inverted: boolean; source: Span }

/** Any other condition: it must be TRUE, or with `inverted` FALSE. */
export interface General {
  kind: 'general'
  inverted: boolean
  node: Expression
}

export interface Group {
  kind: 'all' | 'any'
  checks: Check[]
}

export type Check = Leaf | General | Group

export function isGroup(check: Check): check is Group {
  return check.kind === 'all' || check.kind === 'any'
}

/** The check that holds when a condition is TRUE, or with `inverted` when it is FALSE. */
export function toCheck(node: Expression, inverted = false): Check {
  switch (node.kind) {
    case 'not':
      return toCheck(node.operand, !inverted)
    case 'between':
      return toCheck(asComparisons(node), inverted)
    case 'and':
    case 'or':
      return group(
        (node.kind === 'and') !== inverted ? 'all' : 'any',
        node.operands.map((operand) => toCheck(operand, inverted)),
      )
    case 'name':
      return { kind: 'boolean', value: true, name: node.name, inverted, source: node }
    case 'is-null':
      return { kind: 'null', name: node.operand.name, inverted: inverted !== node.negated, source: node }
    case 'in':
      return { kind: 'in', values: node.values, negated: node.negated, name: node.operand.name, inverted, source: node }
    case 'like':
      return {
        kind: 'like',
        pattern: readPattern(node),
        negated: node.negated,
        name: node.operand.name,
        inverted,
        source: node,
      }
    default:
      return (node.kind === 'comparison' && toLeaf(node, inverted)) || { kind: 'general', inverted, node }
  }
}

function toLeaf(node: Comparison, inverted: boolean): Leaf | undefined {
  const swapped = node.right.kind === 'name'
  const subject = swapped ? node.right : node.left
  const literal = swapped ? node.left : node.right
  const operator = swapped ? MIRRORED[node.operator] : node.operator
  if (subject.kind !== 'name') return undefined
  const { name } = subject
  const negated = operator === '<>'
  if (literal.kind === 'string') return { kind: 'in', values: [literal.value], negated, name, inverted, source: node }
  if (literal.kind === 'boolean')
    return { kind: 'boolean', value: literal.value !== negated, name, inverted, source: node }
  if (literal.kind !== 'number' || negated) return undefined
  const { value } = literal
  const low = operator === '>' ? above(value) : operator[0] === '<' ? -Infinity : value
  const high = operator === '<' ? -above(-value) : operator[0] === '>' ? Infinity : value
  return { kind: 'range', low, high, name, inverted, source: node }
}

const double = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8))

/** The least value, double or bigint, that is greater. It turns an open end of a range into a closed one. */
function above(value: Numeric): Numeric {
  if (!isSafe(value)) return BigInt(value) + 1n
  double.setFloat64(0, Number(value) + 0)
  double.setBigInt64(0, double.getBigInt64(0) + (value < 0 ? -1n : 1n))
  return double.getFloat64(0)
}

/** Neighbours on one name become one read: bounds under AND make a range, and strings under OR a list. */
function group(kind: Group['kind'], parts: Check[]): Check {
  const checks: Check[] = []
  const isAll = kind === 'all'
  let ownList: string[] | undefined

  function absorb(last: Leaf, next: Leaf): boolean {
    if (last.name !== next.name || last.inverted || next.inverted) return false
    if (isAll && last.kind === 'range' && next.kind === 'range') {
      if (next.low > last.low) last.low = next.low
      if (next.high < last.high) last.high = next.high
    } else if (last.kind === 'in' && next.kind === 'in' && last.negated === isAll && next.negated === isAll) {
      // The first list belongs to the tree, so it is copied, once.
      if (last.values !== ownList) last.values = ownList = [...last.values]
      for (const value of next.values) ownList.push(value)
    } else return false
    last.source = { start: last.source.start, end: next.source.end }
    return true
  }

  for (const part of parts) {
    for (const check of part.kind === kind ? part.checks : [part]) {
      const last = checks.at(-1)
      if (!(last && 'name' in last && 'name' in check && absorb(last, check))) checks.push(check)
    }
  }
  return checks.length > 1 ? { kind, checks } : (checks[0] as Check)
}
