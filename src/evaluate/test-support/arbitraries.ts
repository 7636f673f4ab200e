/** Random selectors and messages over a few names and values, so that clauses often meet the values they test. */
import fc from 'fast-check'
import { printName, printString } from '../../syntax/printer.ts'
import type { JmsMessage } from '../jms-message.ts'

const PROPERTIES = ['a', 'b', 'c', 'content-type', 'constructor', '__proto__', 'größe']
const STRINGS = ['', 'a', 'ab', 'aba', 'b', "it's", '1', '2.5', '-1', '1e2', 'true', 'FALSE', '%', '😀', 'a\nb', 'a😀b']
const NUMBERS = '0 1 2 2.5 .1 100 0x10 010 1.1f 1e300 5e-324 9007199254740991 9007199254740992 9007199254740993'
  .split(' ')
  .concat('9223372036854775807', '9223372036854775808.0')

const name = fc.constantFrom('a', 'a', 'b', 'b', 'JMSPriority', 'JMSType', ...PROPERTIES).map(printName)
const string = fc.constantFrom(...STRINGS, '9007199254740993').map(printString)
const number = fc.tuple(fc.constantFrom('', '', '-'), fc.constantFrom(...NUMBERS)).map((parts) => parts.join(''))
const not = fc.constantFrom('', 'NOT')
const equality = fc.constantFrom('=', '=', '<>')
const comparison = fc.constantFrom('=', '<>', '<', '<=', '>', '>=')

export const likeText = fc.string({ unit: fc.constantFrom(...'aaab%%_!\n😀', '\ud83d', '\ude00'), maxLength: 7 })

function spaced(...parts: (string | fc.Arbitrary<string>)[]): fc.Arbitrary<string> {
  return fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((all) => all.join(' '))
}

/** The text of a valid selector. */
export const selectorText = fc.letrec<{ sum: string; predicate: string; condition: string }>((tie) => ({
  sum: fc.oneof(
    { maxDepth: 3 },
    name,
    number,
    spaced(tie('sum'), fc.constantFrom(...'+-*/'), tie('sum')),
    spaced(fc.constantFrom('+', '-', ''), '(', tie('sum'), ')'),
  ),
  predicate: fc.oneof(
    name,
    spaced(name, equality, fc.oneof(string, string, fc.constantFrom('TRUE', 'FALSE'))),
    spaced(name, comparison, number),
    spaced(number, comparison, '(', name, ')'),
    spaced(tie('sum'), comparison, '(', tie('sum'), ')'),
    spaced(tie('sum'), equality, string),
    spaced(name, not, 'BETWEEN', number, 'AND', number),
    spaced(tie('sum'), not, 'BETWEEN', tie('sum'), 'AND', tie('sum')),
    spaced(name, not, 'IN (', fc.array(string, { minLength: 1, maxLength: 7 }).map(String), ')'),
    spaced(name, not, 'LIKE', likeText.map(printString), fc.constantFrom('', "ESCAPE '!'")),
    spaced(name, 'IS', not, 'NULL'),
  ),
  condition: fc.oneof(
    { maxDepth: 4 },
    { weight: 4, arbitrary: tie('predicate') },
    { weight: 4, arbitrary: spaced(tie('condition'), fc.constantFrom('AND', 'OR'), tie('condition')) },
    { weight: 2, arbitrary: spaced(not, '(', tie('condition'), ')') },
    { weight: 1, arbitrary: spaced('(', tie('condition'), ')', equality, '(', tie('condition'), ')') },
  ),
})).condition

const value = fc.oneof(
  fc.constantFrom(...STRINGS, '9007199254740993'),
  likeText,
  fc.constantFrom(
    0,
    -0,
    1,
    2,
    2.5,
    0.1,
    -1,
    8,
    16,
    100,
    5e-324,
    NaN,
    Infinity,
    -Infinity,
    2 ** 53,
    2 ** 53 - 1,
    2 ** 63,
  ),
  fc.constantFrom<unknown>(true, false, null, 0n, 1n, 2n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n), 10n ** 400n),
  fc.constantFrom<unknown>(1, 'a', Buffer.from('1'), new Date(1), [1], Object.create(null), Symbol('odd'), () => 1),
)

/** Its values are anything that a wire could hand over. */
export const message = fc
  .tuple(value, value, fc.array(fc.tuple(fc.constantFrom('a', 'b', ...PROPERTIES), value), { maxLength: 12 }))
  .map(
    ([JMSPriority, JMSType, entries]) =>
      ({ headers: { JMSPriority, JMSType }, properties: Object.fromEntries(entries) }) as JmsMessage,
  )
