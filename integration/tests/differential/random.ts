import fc from 'fast-check'
import type { PropertyValue, TestMessage } from '../support/live.ts'

// Selectors and messages draw on the same few names and values, so that most selectors split the messages.

const pick = <T>(...values: T[]) => fc.constantFrom(...values)
const weighted = <T>(...choices: [number, fc.Arbitrary<T>][]) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })))
const spaced = (...parts: (fc.Arbitrary<string> | string)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(' '))
const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`

const BIG = 2n ** 53n
const TIME = 1_700_000_000_000
const WORDS = [
  'red',
  'Red',
  'green',
  "it's",
  'a:b',
  'a\nb',
  'C:\\new',
  '50%',
  'a_b',
  'é😀',
  'PERSISTENT',
  'a.b',
  'abab',
]
const NUMBER_TEXTS = ['5', '5.0', '05', '+5', '2.5', '-3', '0', '-0.0', '1e2', '100.5', '3000000000', `${BIG + 1n}`]
const ALMOST_NUMBERS = ['5d', '30f', 'NaN', 'Infinity', '0x10', 'abc']
const BOOLEAN_TEXTS = ['true', 'false', 'TRUE', 'fAlSe', 'no']
const CORRELATION_IDS = ['order-1', 'order-2', 'ID:7', '7']
const MESSAGE_IDS = ['ID:m-1', 'ID:m-2', 'k-3', 'k-4']
const TYPES = ['order', 'refund']

const typed = (type: 'byte' | 'short' | 'int' | 'long' | 'float' | 'double', ...values: (number | bigint)[]) =>
  pick(...values).map((value): PropertyValue => ({ type, value }))

const ordinaryNumber = fc.oneof(
  typed('byte', 0, 1, 5, -3),
  typed('short', 5, 100, 1000),
  typed('int', 0, 1, 2, 5, 100, -3, 65536, 2147483647, 16777217),
  typed('long', 5, 100, 3000000000),
  typed('float', 2.5, 5, 100.5),
  typed('double', 0, 5, 2.5, 100.5, -3, 0.1),
)
const oddNumber = fc.oneof(
  typed('long', BIG, BIG + 1n, BIG + 2n, -BIG - 1n, 2n ** 63n - 1n, -(2n ** 63n)),
  typed('float', Math.fround(1.1), 16777216),
  typed('double', -0, NaN, Infinity, -Infinity, 2 ** 53, 2 ** 63, 1e21),
)
const word = pick(...WORDS)
const anything = fc.oneof(ordinaryNumber, word, fc.boolean(), pick(...NUMBER_TEXTS, ...BOOLEAN_TEXTS), pick(null))
const mostly = (...usual: [number, fc.Arbitrary<PropertyValue>][]) =>
  weighted<PropertyValue | undefined>(...usual, [2, anything], [2, pick(undefined)])
const numeric = (odd: number) =>
  mostly([8, ordinaryNumber], [odd, oddNumber], [2, pick(...NUMBER_TEXTS)], [1, pick(...ALMOST_NUMBERS)])

export const message: fc.Arbitrary<Omit<TestMessage, 'body'>> = fc.record({
  headers: fc.record(
    {
      JMSDeliveryMode: pick('PERSISTENT' as const, 'NON_PERSISTENT' as const),
      JMSPriority: fc.integer({ min: 0, max: 9 }),
      JMSCorrelationID: pick(...CORRELATION_IDS),
      JMSMessageID: pick(...MESSAGE_IDS),
      JMSTimestamp: pick(TIME - 1000, TIME, TIME + 1000),
      JMSType: pick(...TYPES),
    },
    { requiredKeys: [] },
  ),
  properties: fc.record({
    cost: numeric(4),
    size: numeric(0),
    count: numeric(0),
    color: mostly([10, word]),
    shade: mostly([10, word]),
    vip: mostly([7, fc.boolean()], [3, pick(...BOOLEAN_TEXTS)]),
    'x-tier': mostly([5, ordinaryNumber], [5, word]),
  }),
})

const not = pick('', '', 'NOT')
const equality = pick('=', '=', '<>')
const operator = pick('=', '<>', '<', '<=', '>', '>=')
const smallLiteral = pick('0', '1', '2', '5', '5.0', '2.5', '-3', '100', '1e2', '0.1', '0x10', '65536')
const numberLiteral = weighted<string>(
  [3, smallLiteral],
  [
    1,
    pick(
      '1.1f',
      '16777217',
      '3000000000L',
      '1e21',
      `${BIG}`,
      `${BIG + 1n}`,
      `${-BIG - 1n}`,
      `${2n ** 63n - 1n}`,
      `${-(2n ** 63n)}`,
    ),
  ],
)
const anyName = pick('cost', 'size', 'color', 'vip', '"x-tier"', 'missing')
const numberName = weighted<string>([10, pick('cost', 'cost', 'size')], [2, pick('JMSPriority')], [1, anyName])
const textName = weighted<string>([10, pick('color', 'shade')], [1, anyName])
const textLiteral = weighted<string>([6, word], [1, pick('5', 'true', 'abc')]).map(quoted)
const list = (item: fc.Arbitrary<string>) =>
  fc.array(item, { minLength: 1, maxLength: 5 }).map((all) => `(${all.join(', ')})`)
const pattern = fc.oneof(
  pick(
    'r%',
    '%e%',
    '_ed',
    '%',
    '%b',
    'a_b',
    'a%b',
    '__',
    '%a%b%',
    '%a%b%a%b%',
    '%:%',
    '%.%',
    'PERSISTENT',
    'C:\\%',
  ).map(quoted),
  pick("'50!%' ESCAPE '!'", "'a\\_b' ESCAPE '\\'", "'%😀%' ESCAPE '😀'", "'r!ed' ESCAPE '!'"),
)
const arithmetic = pick('+', '-', '*', '/')
const operand = pick('size', 'count', 'JMSPriority')

const header = fc.oneof(
  spaced('JMSPriority', operator, pick('0', '4', '5', '8.5', '9', '10')),
  spaced('JMSDeliveryMode', equality, pick("'PERSISTENT'", "'NON_PERSISTENT'", "'DURABLE'")),
  spaced('JMSDeliveryMode', not, "LIKE 'NON%'"),
  spaced('JMSTimestamp', operator, pick('0', `${TIME}`, `${TIME + 500}`)),
  spaced('JMSType', not, 'IN', list(pick(...TYPES).map(quoted))),
  spaced('JMSCorrelationID', equality, pick(...CORRELATION_IDS).map(quoted)),
  spaced('JMSCorrelationID', not, "LIKE 'order%'"),
  spaced('JMSMessageID', equality, pick(...MESSAGE_IDS).map(quoted)),
  spaced('JMSMessageID', not, 'LIKE', pick("'ID:m-%'", "'k-_'")),
  spaced(pick('JMSType', 'JMSCorrelationID', 'JMSPriority'), 'IS', not, 'NULL'),
)

const anyPredicate = weighted<string>(
  [8, spaced(numberName, operator, numberLiteral)],
  [1, spaced(numberLiteral, operator, '(', numberName, ')')],
  [3, spaced(numberName, not, 'BETWEEN', numberLiteral, 'AND', numberLiteral)],
  [6, spaced(textName, equality, textLiteral)],
  [3, spaced(textName, not, 'IN', list(textLiteral))],
  [4, spaced(textName, not, 'LIKE', pattern)],
  [2, spaced(anyName, 'IS', not, 'NULL')],
  [3, fc.oneof(pick('vip'), spaced(pick('vip', 'vip', 'color'), equality, pick('TRUE', 'FALSE')))],
  [8, header],
  [2, spaced(pick('', '-'), numberName, arithmetic, pick('2', '2.5', '-3', '65536'), operator, numberLiteral)],
  [1, spaced(operand, arithmetic, pick('size', 'count'), operator, fc.oneof(smallLiteral, operand))],
  [1, spaced(pick('', '-'), '(', operand, arithmetic, smallLiteral, ')', arithmetic, operand, operator, smallLiteral)],
  [
    1,
    fc.oneof(spaced('size', operator, 'count'), spaced(pick('color', 'vip', 'size'), equality, pick('shade', 'vip'))),
  ],
)

function condition(predicate: fc.Arbitrary<string>, depth: number): fc.Arbitrary<string> {
  if (depth === 0) return predicate
  const inner = condition(predicate, depth - 1)
  return weighted<string>(
    [8, predicate],
    [8, spaced('(', inner, pick('AND', 'OR'), inner, ')')],
    [3, spaced('NOT', inner)],
    [1, spaced('(', inner, ')', equality, pick('TRUE', 'FALSE'))],
  )
}

export const selector = fc.record({ text: condition(anyPredicate, 3), convertStrings: fc.boolean() })

/** Uses `cost` only as a number, `color` only as text and `vip` only as a boolean. */
export const wellTypedSelector = fc.record({
  text: condition(
    fc.oneof(
      spaced(pick('cost', 'cost', 'JMSPriority', 'cost / 2'), operator, pick('5', '2.5', '5.0', '0x10', '1e2', '2.5f')),
      spaced('cost', not, 'BETWEEN', pick('2', '2.5'), 'AND 5.0'),
      spaced('color', fc.oneof(spaced(equality, textLiteral), spaced(not, 'LIKE', pattern), spaced(not, "IN ('red')"))),
      pick('vip', 'vip = TRUE', 'vip <> FALSE', 'cost IS NULL', "JMSDeliveryMode = 'NON_PERSISTENT'", '5.0 = cost'),
    ),
    2,
  ),
  convertStrings: fc.boolean(),
})
