/**
 * The evaluator that generates code. Literals are parameters of that code and the source is its cache key, so selectors
 * of one structure share one optimised function. Of a user's text, only names made of `\w` ever stand in the source.
 */
import { type Comparison, type Expression, typeOf } from '../syntax/tree.ts'
import { type Check, type Group, isGroup, type Leaf } from './check.ts'
import type { Predicate } from './closures.ts'
import { textTest } from './codegen-text.ts'
import { type Scope, truthOf } from './interpret.ts'
import { matchesPattern, middleFits } from './like.ts'
import { interned, type MessageView, ownProperty, restored } from './message-view.ts'
import { asBoolean, calculate, compare, within } from './operations.ts'
import { isListed } from './string-list.ts'
import { ViewCache } from './view-cache.ts'

const HELPERS = {
  asBoolean,
  calculate,
  compare,
  within,
  isListed,
  matchesPattern,
  middleFits,
  ownProperty,
  restored,
  none: { __proto__: null },
}
/** A function with more reads and constants than this is too large for the optimiser to pay. */
const SIZE_LIMIT = 200
/** Up to this size, each character at a pattern's two ends gets a comparison of its own. */
const UNROLLED_SIZE = 40

type Factory = (...constants: unknown[]) => unknown
// Views share no code, so that each function meets one kind of message.
const factories = new ViewCache<Factory>()
let allowed: boolean | undefined

/** A Content-Security-Policy reports each attempt, so there is only one. */
function isAllowed(): boolean {
  try {
    allowed ??= !!new Function('')
  } catch {
    allowed = false
  }
  return allowed
}

/** Gives nothing where generated code is forbidden or would not pay. */
export function generate<M>(root: Check, view: MessageView<M>, scope: Scope<M>): Predicate<M> | undefined {
  if (!isAllowed()) return undefined
  const { convert } = scope
  const constants: unknown[] = []
  const held: { name: string; holder: string }[] = []
  let locals = ''
  let size = 0
  let readsProperties = false

  function constant(value: unknown): string {
    size++
    return `k${constants.push(typeof value === 'string' ? interned(value) : value) - 1}`
  }

  function local(): string {
    locals += `,t${++size}`
    return `t${size}`
  }

  /** The first read of a name on the way here leaves its value in a local, for the later ones. */
  function read(name: string): string {
    const known = held.find((entry) => entry.name === name)
    if (known) {
      size++
      return known.holder
    }
    const holder = local()
    held.push({ name, holder })
    return `${holder}=${lookUp(name)}`
  }

  function lookUp(name: string): string {
    const reader = view.reader(name)
    if (reader) return `${constant(reader)}(m)`
    readsProperties = true
    const key = /^\w{1,64}$/.test(name) ? `"${name}"` : constant(name)
    // The optimiser folds the look at the prototype away, and undoes that if someone adds the name to it.
    const value = `(Object.prototype[${key}]===void 0?p[${key}]:ownProperty(p,${key}))`
    return view.restore ? `restored(view,${value},${key},m)` : value
  }

  function test(leaf: Leaf): string {
    switch (leaf.kind) {
      case 'null':
        return 'v==null'
      case 'boolean':
        return convert ? `asBoolean(v,true)===${leaf.value}` : `v===${leaf.value}`
      case 'range': {
        const low = leaf.low === -Infinity ? '-1/0' : constant(leaf.low)
        const high = leaf.high === Infinity ? '1/0' : constant(leaf.high)
        // One branch for both bounds is mispredicted less often than two.
        const bounds = low[0] !== 'k' ? `v<=${high}` : high[0] !== 'k' ? `v>=${low}` : `(+(v>=${low})&+(v<=${high}))>0`
        return `(typeof v=="number"?${bounds}:v!=null&&within(v,${low},${high},${convert}))`
      }
      default:
        return `typeof v=="string"&&${leaf.negated ? '!' : ''}(${textTest(leaf, constant, UNROLLED_SIZE - size)})`
    }
  }

  /** Doubles do the work while every value is one and no result needs more digits. Otherwise the operations do. */
  function comparison({ operator, left, right }: Comparison, wanted: boolean): string {
    let reads = ''
    let guards = ''
    function operand(node: Expression): [quick: string, exact: string] {
      if (node.kind !== 'sign' && node.kind !== 'arithmetic') {
        const value = 'value' in node ? constant(node.value) : local()
        if (node.kind === 'name') reads += `${value}=${read(node.name)},`
        guards += `typeof ${value}=="number"&&`
        return [value, value]
      }
      let [quick, exact] = node.kind === 'sign' ? ['0', '0'] : operand(node.first)
      for (const step of node.kind === 'sign' ? [node] : node.rest) {
        if (size > SIZE_LIMIT) break
        const next = operand(step.operand)
        const result = local()
        guards += `Math.abs(${result}=${quick}${step.operator}${step.operator === '/' ? `(${next[0]}+0)` : next[0]})<2**53&&`
        quick = result
        exact = `calculate("${step.operator}",${exact},${next[1]},${convert})`
      }
      return [quick, exact]
    }
    const a = operand(left)
    const b = operand(right)
    const quick = a[0] + (operator === '=' ? '===' : operator === '<>' ? '!==' : operator) + b[0]
    const exact = `compare("${operator}",${a[1]},${b[1]},${convert && left.kind === 'name'},${convert && right.kind === 'name'})`
    return `(${reads}(${guards}1?${quick}:${exact})===${wanted})`
  }

  function group({ kind, checks }: Group): string {
    let surelyRead = 0
    const parts = checks.map((check, at) => {
      const part = emit(check)
      if (at === 0) surelyRead = held.length
      return part
    })
    // Only the first part is sure to have run by the time that the group has its answer.
    held.length = surelyRead
    return `(${parts.join(kind === 'all' ? '&&' : '||')})`
  }

  function emit(check: Check): string {
    if (size > SIZE_LIMIT) return ''
    if (isGroup(check)) return group(check)
    if (check.kind !== 'general') {
      return `(v=${read(check.name)},${check.inverted ? `v!=null&&!(${test(check)})` : test(check)})`
    }
    const { node, inverted } = check
    const isPlain = node.kind === 'comparison' && typeOf(node.left) !== 'boolean' && typeOf(node.right) !== 'boolean'
    return isPlain ? comparison(node, !inverted) : `${constant(truthOf(node, scope))}(m)===${!inverted}`
  }

  const body = emit(root)
  if (size > SIZE_LIMIT) return undefined
  let factory = factories.get(view, body)
  if (!factory) {
    const parameters = constants.map((_, at) => `k${at}`)
    const declarations = `var v,c${locals}${readsProperties ? ',p=view.properties(m)??none' : ''}`
    const source = `"use strict";return(${parameters})=>m=>{${declarations};return ${body}}`
    factory = new Function('view', ...Object.keys(HELPERS), source)(view, ...Object.values(HELPERS)) as Factory
    factories.set(view, body, factory)
  }
  return factory(...constants) as Predicate<M>
}
