/** The general rule engines that a JavaScript user would pick instead, given the same condition in their own language. */
import { compileExpression, useDotAccessOperatorAndOptionalChaining } from 'filtrex'
import { LogicEngine } from 'json-logic-engine'
import siftModule from 'sift'
import type { JmsMessage } from '../../src/index.ts'
import { parse } from '../../src/syntax/parse.ts'
import { type Expression, isHeaderName, isLiteral, type Like, type Name, namesIn } from '../../src/syntax/tree.ts'

type Test = (message: JmsMessage) => unknown

const sift = siftModule as unknown as (query: object) => Test
const path = (name: string): string => `${isHeaderName(name) ? 'headers' : 'properties'}.${name}`

function toRegExp({ pattern }: Like): string {
  const source = pattern.replace(/[^\w%]/g, '[$&]').replaceAll('_', '.')
  return `^${source}$`.replace(/^\^%|%\$$/g, '').replaceAll('%', '.*')
}

function unsupported(node: Expression): never {
  throw new Error(`The benchmark cannot give its peers this ${node.kind}`)
}

/** Only what the workloads need. A NOT may hold one comparison, which is all that two-valued logic can say simply. */
function toFiltrex(node: Expression): string {
  // filtrex fails on an absent value, where a selector goes on to its other clauses.
  const present = (test: string): string =>
    `(${namesIn(node)
      .map((name) => `exists(${path(name)}) and `)
      .join('')}${test})`
  const not = 'negated' in node && node.negated ? 'not ' : ''
  if (isLiteral(node)) return JSON.stringify(node.value)
  switch (node.kind) {
    case 'name':
      return path(node.name)
    case 'arithmetic':
      return `(${toFiltrex(node.first)}${node.rest.map((step) => ` ${step.operator} ${toFiltrex(step.operand)}`).join('')})`
    case 'comparison':
      return present(
        `${toFiltrex(node.left)} ${node.operator.replace(/^=/, '==').replace('<>', '!=')} ${toFiltrex(node.right)}`,
      )
    case 'between':
      return present(`${not}(${[node.low, node.operand, node.high].map(toFiltrex).join(' <= ')})`)
    case 'in':
      return present(`${toFiltrex(node.operand)} ${not}in (${JSON.stringify(node.values).slice(1, -1)})`)
    case 'like':
      return present(`${not}(${toFiltrex(node.operand)} ~= "${toRegExp(node)}")`)
    case 'is-null':
      return `(${not ? '' : 'not '}exists(${toFiltrex(node.operand)}))`
    case 'not':
      return present(`not ${toFiltrex(node.operand)}`)
    case 'sign':
      return unsupported(node)
    default:
      return `(${node.operands.map(toFiltrex).join(` ${node.kind} `)})`
  }
}

const SIFT_OPERATORS = { '=': '$eq', '<>': '$ne', '<': '$lt', '<=': '$lte', '>': '$gt', '>=': '$gte' }

function toSift(node: Expression): object {
  const on = ({ name }: Name, test: object): object => ({ [path(name)]: test })
  const literal = (value: Expression): unknown => (isLiteral(value) ? value.value : unsupported(value))
  switch (node.kind) {
    case 'comparison':
      if (node.left.kind !== 'name') return unsupported(node)
      if (node.operator === '<>') return on(node.left, { $nin: [literal(node.right), null] })
      return on(node.left, { [SIFT_OPERATORS[node.operator]]: literal(node.right) })
    case 'between':
      return on(node.operand as Name, { $gte: literal(node.low), $lte: literal(node.high) })
    case 'in':
      return on(node.operand, { $in: node.values })
    case 'like':
      return on(node.operand, { $regex: new RegExp(toRegExp(node)) })
    case 'is-null':
      return on(node.operand, node.negated ? { $ne: null } : { $eq: null })
    case 'not':
      return { $nor: [toSift(node.operand), ...namesIn(node).map((name) => ({ [path(name)]: null }))] }
    case 'and':
    case 'or':
      return { [`$${node.kind}`]: node.operands.map(toSift) }
    default:
      return unsupported(node)
  }
}

const logic = new LogicEngine()

export function withJsonLogic(rule: unknown): Test {
  return logic.build(rule) as Test
}

export function withFiltrex(selector: string): Test {
  const options = { customProp: useDotAccessOperatorAndOptionalChaining, constants: { true: true, false: false } }
  return compileExpression(toFiltrex(parse(selector)), options)
}

/** Nothing for arithmetic, which sift has only as a hand-written function. */
export function withSift(selector: string): Test | undefined {
  const tree = parse(selector)
  return tree.kind === 'comparison' && tree.left.kind === 'arithmetic' ? undefined : sift(toSift(tree))
}
