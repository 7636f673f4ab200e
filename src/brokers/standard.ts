import { compare } from '../evaluate/operations.ts'
import { type Dialect, inList, isNumberHeader, like, numberLiteral, refuse, stringLiteral } from './dialect.ts'
import { and, type Formula, or, render } from './formula.ts'

/** Plain SQL-92 tests, for a broker that converts no text. */
export function standardDialect(
  spell: (name: string) => string,
  isText: (name: string) => Formula,
  convertStrings: boolean,
): Omit<Dialect, 'size'> {
  const typed = (name: string, test: Formula): Formula =>
    convertStrings && !isNumberHeader(name)
      ? refuse('it does not read text as a number or a boolean', or(isText(name), test))
      : test

  return {
    isText,
    isNull: (name, wanted) => `${spell(name)} IS ${wanted ? '' : 'NOT '}NULL`,
    isLike: (name, pattern) => like(spell(name), pattern),
    isBoolean: (name, value) => typed(name, `${spell(name)} = ${render(value)}`),

    isIn(name, values) {
      const literals = values.map(stringLiteral)
      return literals.length > 1 ? inList(spell(name), literals) : `${spell(name)} = ${literals}`
    },

    compare(name, operator, value) {
      const test = (sign: string, literal = value) => `${spell(name)} ${sign} ${numberLiteral(literal)}`
      // Brokers disagree on whether text is `<>` a number.
      const formula = operator === '<>' ? or(test('<'), test('>')) : test(operator)
      const holdsFor = (number: number) => compare(operator, number, value, false, false)
      // A priority above 9 counts as 9, and an unset timestamp as 0.
      if (name === 'JMSTimestamp') {
        return holdsFor(0) ? or(`${spell(name)} IS NULL`, formula) : and(`${spell(name)} IS NOT NULL`, formula)
      }
      if (name !== 'JMSPriority') return typed(name, formula)
      if (operator !== '=' && operator !== '<>' && value < 9) return formula
      return holdsFor(9) ? or(formula, test('>', 9)) : and(formula, test('<=', 9))
    },
  }
}
