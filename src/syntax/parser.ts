import { canonical } from './numbers.ts'
import { oneLine } from './printable.ts'
import { Scanner } from './scanner.ts'
import {
  type ArithmeticOperator,
  type ComparisonOperator,
  type Expression,
  MIRRORED,
  type Name,
  typeOf,
} from './tree.ts'

/** The longest selector, in UTF-16 code units. */
export const MAX_LENGTH = 4 * 2 ** 20
/** The most names, values and LIKE `%` in a selector, which bounds its memory. The strings of an IN are not counted. */
export const MAX_TERMS = 250_000
/** The deepest nesting of parentheses, NOTs and signs. `NOT (` is one level. */
export const MAX_DEPTH = 256

/** One method for each rule of the grammar. Throws a `Fault`. */
export class Parser extends Scanner {
  /** The deepest nesting that was met. */
  deepest = 0
  terms = 0
  #depth = 0

  selector(): Expression {
    if (this.text.length > MAX_LENGTH) {
      this.fail('SELECTOR_TOO_LONG', `Longer than ${MAX_LENGTH} characters`, MAX_LENGTH)
    }
    this.advance()
    if (this.token === 'end') return { kind: 'boolean', value: true, start: 0, end: 0 }
    const tree = this.#junction('or')
    if (this.token !== 'end') this.#expected('an operator')
    return this.#typed('boolean', tree)
  }

  #junction(kind: 'and' | 'or'): Expression {
    const { start } = this
    const keyword = kind === 'or' ? 'OR' : 'AND'
    const operands: Expression[] = []
    do {
      const operand = kind === 'or' ? this.#junction('and') : this.#not()
      if (!operands.length && this.token !== keyword) return operand
      if (operand.kind === kind) for (const inner of operand.operands) operands.push(inner)
      else operands.push(this.#typed('boolean', operand))
    } while (this.#accept(keyword))
    return { kind, operands, start, end: this.previousEnd }
  }

  #not(): Expression {
    const { start } = this
    if (!this.#accept('NOT')) return this.#predicate()
    const depth = this.#descend(this.token !== '(')
    const operand = this.#typed('boolean', this.#not())
    this.#depth = depth
    return { kind: 'not', operand, start, end: this.previousEnd }
  }

  #predicate(): Expression {
    const { start } = this
    this.clauseStart = start
    const left = this.#chain('+', '-')
    if (Object.hasOwn(MIRRORED, this.token)) return this.#comparison(left, start)
    const is = this.#accept('IS')
    const negated = this.#accept('NOT')
    if (is) {
      const operand = this.#subject(left, start)
      this.#expect('NULL')
      return { kind: 'is-null', negated, operand, start, end: this.previousEnd }
    }
    if (this.#accept('BETWEEN')) {
      const operand = this.#typed('number', left)
      const low = this.#typed('number', this.#chain('+', '-'))
      this.#expect('AND')
      const high = this.#typed('number', this.#chain('+', '-'))
      return { kind: 'between', negated, operand, low, high, start, end: this.previousEnd }
    }
    if (this.#accept('IN')) {
      const operand = this.#subject(left, start)
      const values: string[] = []
      this.#expect('(')
      do values.push(this.#expect('string'))
      while (this.#accept(','))
      this.#expect(')')
      return { kind: 'in', negated, operand, values, start, end: this.previousEnd }
    }
    if (this.#accept('LIKE')) {
      const operand = this.#subject(left, start)
      const pattern = this.#expect('string')
      for (let at = pattern.indexOf('%'); at >= 0; at = pattern.indexOf('%', at + 1)) this.#countTerm()
      const character = this.#accept('ESCAPE') ? this.#expect('string') : undefined
      if (character !== undefined && !/^.$/su.test(character)) {
        this.fail('SELECTOR_ESCAPE', 'ESCAPE takes one character', this.previousStart)
      }
      return { kind: 'like', negated, operand, pattern, escape: character, start, end: this.previousEnd }
    }
    return negated ? this.#expected('BETWEEN, IN or LIKE') : left
  }

  #comparison(left: Expression, start: number): Expression {
    const operator = this.token as ComparisonOperator
    this.advance()
    const quoted = this.text[this.start] === '"'
    const right = this.#chain('+', '-')
    if (operator !== '=' && operator !== '<>') {
      this.#typed('number', left)
      this.#typed('number', right)
    } else if (quoted && right.kind === 'name') {
      const name = oneLine(right.name)
      const problem = `Write '${name}' for a string, or ("${name}") for a property,`
      this.fail('SELECTOR_QUOTED_NAME', problem, right.start)
    } else if (typeOf(left) === 'boolean') this.#typed('boolean', right)
    else if (typeOf(right) === 'boolean') this.#typed('boolean', left)
    return { kind: 'comparison', operator, left, right, start, end: this.previousEnd }
  }

  /** A sum of products, or a product of signed values. */
  #chain(one: '+' | '*', other: '-' | '/'): Expression {
    const { start } = this
    const first = one === '+' ? this.#chain('*', '/') : this.#unary()
    if (this.token !== one && this.token !== other) return first
    this.#typed('number', first)
    const rest = []
    while (this.token === one || this.token === other) {
      const operator: ArithmeticOperator = this.token
      this.advance()
      rest.push({ operator, operand: this.#typed('number', one === '+' ? this.#chain('*', '/') : this.#unary()) })
    }
    return { kind: 'arithmetic', first, rest, start, end: this.previousEnd }
  }

  #unary(): Expression {
    const { token: operator, start } = this
    if (operator !== '+' && operator !== '-') return this.#primary(false)
    this.advance()
    const isNumber = this.token === 'number'
    const depth = this.#descend(!isNumber && this.token !== '(')
    const operand = this.#typed('number', isNumber ? this.#primary(operator === '-') : this.#unary())
    const end = this.previousEnd
    this.#depth = depth
    if (operand.kind !== 'number') return { kind: 'sign', operator, operand, start, end }
    return { kind: 'number', value: canonical(operator === '-' ? -operand.value : operand.value), start, end }
  }

  #primary(afterMinus: boolean): Expression {
    const { token, value, start, end } = this
    let node: Expression
    if (token === 'name') node = { kind: 'name', name: value, start, end }
    else if (token === 'string') node = { kind: 'string', value, start, end }
    else if (token === 'number') node = { kind: 'number', value: this.number(afterMinus), start, end }
    else if (token === 'TRUE' || token === 'FALSE') node = { kind: 'boolean', value: token === 'TRUE', start, end }
    else if (token === '(') {
      const depth = this.#descend(true)
      this.advance()
      node = this.#junction('or')
      this.#depth = depth
      if (this.token !== ')') this.#expected(')')
    } else this.#expected('a name or a value')
    if (token !== '(') this.#countTerm()
    this.advance()
    return node
  }

  #countTerm(): void {
    if (++this.terms > MAX_TERMS) this.fail('SELECTOR_TOO_LONG', `More than ${MAX_TERMS} names and values`)
  }

  /** Returns the depth to come back to. */
  #descend(deeper: boolean): number {
    const depth = this.#depth
    if (deeper && ++this.#depth > MAX_DEPTH) this.fail('SELECTOR_TOO_DEEP', `Nested deeper than ${MAX_DEPTH} levels`)
    this.deepest = Math.max(this.deepest, this.#depth)
    return depth
  }

  #subject(node: Expression, start: number): Name {
    if (node.kind === 'name' && node.start === start) return node
    return this.fail('SELECTOR_SYNTAX', 'IN, LIKE and IS take a name', start)
  }

  #typed(wanted: 'boolean' | 'number', node: Expression): Expression {
    const found = typeOf(node)
    if (found === wanted || found === 'name') return node
    const problem = `Expected a ${wanted} but found a ${found}`.replace('boolean', 'condition')
    return this.fail('SELECTOR_TYPE', problem, node.start)
  }

  #accept(token: string): boolean {
    const found = this.token === token
    if (found) this.advance()
    return found
  }

  #expect(token: string): string {
    const { value } = this
    return this.#accept(token) ? value : this.#expected(token === 'string' ? 'a string' : token)
  }

  #expected(wanted: string): never {
    const found = oneLine(this.text.slice(this.start, this.end), 30) || 'the end'
    return this.fail('SELECTOR_SYNTAX', `Expected ${wanted} but found ${found}`)
  }
}
