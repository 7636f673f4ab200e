/**
 * The tree of a selector. Chains are flat, so a walk recurses only as deep as the text nests, which the parser limits.
 * Notation leaves no trace: `0x10` and `16.0` give the same node, and so do `(a)` and `"a"`.
 */

/** Offsets into the selector's text. A node's span leaves out parentheses around the node itself. */
export interface Span {
  readonly start: number
  readonly end: number
}

/** A header or a property. As a condition it means `name = TRUE`. */
export interface Name extends Span {
  readonly kind: 'name'
  readonly name: string
}

export interface StringLiteral extends Span {
  readonly kind: 'string'
  readonly value: string
}

/** Finite, with its sign folded in, never -0. A bigint exactly when it is whole, past 2^53 - 1 and within 64 bits. */
export interface NumberLiteral extends Span {
  readonly kind: 'number'
  readonly value: number | bigint
}

export interface BooleanLiteral extends Span {
  readonly kind: 'boolean'
  readonly value: boolean
}

/** Its operand is never a number literal. */
export interface Sign extends Span {
  readonly kind: 'sign'
  readonly operator: '+' | '-'
  readonly operand: Expression
}

export type ArithmeticOperator = '+' | '-' | '*' | '/'

/** Read left to right. The operators of one chain are all `+ -` or all `* /`. */
export interface Arithmetic extends Span {
  readonly kind: 'arithmetic'
  readonly first: Expression
  readonly rest: readonly { readonly operator: ArithmeticOperator; readonly operand: Expression }[]
}

export type ComparisonOperator = '=' | '<>' | '<' | '<=' | '>' | '>='

export interface Comparison extends Span {
  readonly kind: 'comparison'
  readonly operator: ComparisonOperator
  readonly left: Expression
  readonly right: Expression
}

export interface Between extends Span {
  readonly kind: 'between'
  readonly negated: boolean
  readonly operand: Expression
  readonly low: Expression
  readonly high: Expression
}

export interface In extends Span {
  readonly kind: 'in'
  readonly negated: boolean
  readonly operand: Name
  /** At least one, in the order written. */
  readonly values: readonly string[]
}

export interface Like extends Span {
  readonly kind: 'like'
  readonly negated: boolean
  readonly operand: Name
  readonly pattern: string
  /** One code point. */
  readonly escape: string | undefined
}

export interface IsNull extends Span {
  readonly kind: 'is-null'
  readonly negated: boolean
  readonly operand: Name
}

export interface Not extends Span {
  readonly kind: 'not'
  readonly operand: Expression
}

/** Two or more operands, none of the junction's own kind: `(a AND b) AND c` is one chain of three. */
export interface Junction extends Span {
  readonly kind: 'and' | 'or'
  readonly operands: readonly Expression[]
}

export type Literal = StringLiteral | NumberLiteral | BooleanLiteral
export type Predicate = Comparison | Between | In | Like | IsNull

/** A blank selector is the literal `TRUE` with an empty span. */
export type Expression = Name | Literal | Sign | Arithmetic | Predicate | Not | Junction

export const HEADER_NAMES = [
  'JMSDeliveryMode',
  'JMSPriority',
  'JMSMessageID',
  'JMSTimestamp',
  'JMSCorrelationID',
  'JMSType',
] as const

export type HeaderName = (typeof HEADER_NAMES)[number]

export function isHeaderName(name: string): name is HeaderName {
  return (HEADER_NAMES as readonly string[]).includes(name)
}

export function isLiteral(node: Expression): node is Literal {
  return node.kind === 'string' || node.kind === 'number' || node.kind === 'boolean'
}

/** What is known of an expression's value before a message arrives. */
export function typeOf({ kind }: Expression): 'name' | 'string' | 'number' | 'boolean' {
  if (kind === 'name' || kind === 'string' || kind === 'number') return kind
  return kind === 'arithmetic' || kind === 'sign' ? 'number' : 'boolean'
}

/** The operator that gives the same answer with its operands swapped. */
export const MIRRORED = { '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const

export function children(node: Expression): readonly Expression[] {
  switch (node.kind) {
    case 'and':
    case 'or':
      return node.operands
    case 'arithmetic':
      return [node.first, ...node.rest.map((step) => step.operand)]
    case 'comparison':
      return [node.left, node.right]
    case 'between':
      return [node.operand, node.low, node.high]
    default:
      return 'operand' in node ? [node.operand] : []
  }
}

/** Visits a node and then everything under it, in the order of the text. */
export function walk(node: Expression, visit: (node: Expression) => void): void {
  visit(node)
  for (const child of children(node)) walk(child, visit)
}

/** The names that an expression reads, each once, in the order of the text. */
export function namesIn(tree: Expression): string[] {
  const names = new Set<string>()
  walk(tree, (node) => node.kind === 'name' && names.add(node.name))
  return [...names]
}
