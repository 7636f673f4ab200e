/**
 * A condition in a broker's dialect. Text binds at least as tightly as AND. Order is kept, because brokers stop at the
 * first term that decides, and a guard must run before the test that it protects.
 */
export type Formula = boolean | string | Group

interface Group {
  operator: 'AND' | 'OR'
  terms: Formula[]
}

/** Older brokers evaluate a chain by recursion, so longer ones are split by parentheses. */
const LONGEST_CHAIN = 100

const isGroup = (formula: Formula, operator: Group['operator']): formula is Group =>
  typeof formula === 'object' && formula.operator === operator

function group(operator: Group['operator'], formulas: readonly Formula[]): Formula {
  const neutral = operator === 'AND'
  const terms = new Set(formulas.flatMap((term) => (isGroup(term, operator) ? term.terms : term)))
  if (terms.has(!neutral)) return !neutral
  terms.delete(neutral)
  return terms.size > 1 ? { operator, terms: [...terms] } : ([...terms][0] ?? neutral)
}

export const all = (formulas: readonly Formula[]): Formula => group('AND', formulas)

/** Terms that open with the same guard share it. */
export function any(formulas: readonly Formula[]): Formula {
  const byGuard = new Map<Formula, Formula[]>()
  for (const term of formulas) {
    const [guard = true, ...rest] = isGroup(term, 'AND') ? term.terms : [term]
    if (!byGuard.has(guard)) byGuard.set(guard, [])
    byGuard.get(guard)?.push(all(rest))
  }
  return group(
    'OR',
    [...byGuard].map(([guard, rests]) => all([guard, group('OR', rests)])),
  )
}

export const and = (...formulas: Formula[]): Formula => all(formulas)
export const or = (...formulas: Formula[]): Formula => any(formulas)

/** Always with parentheses: the Java brokers apply a bare NOT to the next name alone. */
export const not = (formula: Formula): Formula => (typeof formula === 'boolean' ? !formula : `NOT (${render(formula)})`)

export function render(formula: Formula): string {
  if (typeof formula !== 'object') return formula === true ? 'TRUE' : formula || 'FALSE'
  const { operator, terms } = formula
  if (terms.length <= LONGEST_CHAIN) {
    return terms.map((term) => (typeof term === 'object' ? `(${render(term)})` : term)).join(` ${operator} `)
  }
  const chains: Formula[] = []
  for (let at = 0; at < terms.length; at += LONGEST_CHAIN) {
    chains.push({ operator, terms: terms.slice(at, at + LONGEST_CHAIN) })
  }
  return render({ operator, terms: chains })
}

export function asOneTerm(formula: Formula): Formula {
  if (typeof formula !== 'object') return formula
  return formula.operator === 'OR' ? `(${render(formula)})` : render(formula)
}
