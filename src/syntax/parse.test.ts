import { describe, expect, test } from 'vitest'
import { InvalidSelectorError } from './error.ts'
import { parse } from './parse.ts'
import { MAX_DEPTH, MAX_LENGTH, MAX_TERMS } from './parser.ts'
import { print } from './printer.ts'

function errorOf(text) {
  try {
    parse(text)
  } catch (error) {
    if (error instanceof InvalidSelectorError) return error
    throw error
  }
  throw new Error('The selector was accepted')
}

describe('a common mistake gets its position and the corrected text', () => {
  test.each([
    ['a != 1', 'CHARACTER', 2, 'a <> 1'],
    ['a == 1', 'CHARACTER', 2, 'a = 1'],
    ['a => 1', 'SYNTAX', 3, 'a >= 1'],
    ['a = 1 && b = 2', 'CHARACTER', 6, 'a = 1 AND b = 2'],
    ['a||b', 'CHARACTER', 1, 'a OR b'],
    ["a === 1 && b != '!=' || !c", 'CHARACTER', 2, "a = 1 AND b <> '!=' OR NOT c"],
    ['a = NULL', 'SYNTAX', 4, 'a IS NULL'],
    ['a<>null', 'SYNTAX', 3, 'a IS NOT NULL'],
    ['a != null', 'CHARACTER', 2, 'a IS NOT NULL'],
    ['color = "red"', 'QUOTED_NAME', 8, "color = 'red'"],
    [`name = "O'Brien"`, 'QUOTED_NAME', 7, "name = 'O''Brien'"],
    ['c IN ("red", "$&")', 'SYNTAX', 6, "c IN ('red', '$&')"],
    ['c = ""', 'QUOTED_NAME', 4, "c = ''"],
    ['c = ‘red’', 'CHARACTER', 4, "c = 'red'"],
    ['c LIKE “r%”', 'CHARACTER', 7, "c LIKE 'r%'"],
    ['a &gt; 8 AND c &lt;&gt; &apos;x&apos;', 'CHARACTER', 2, "a > 8 AND c <> 'x'"],
    ['WHERE a = 1', 'SYNTAX', 6, 'a = 1'],
    [' AND a = 1 ', 'SYNTAX', 1, 'a = 1'],
    ["content-type LIKE 'text/%'", 'SYNTAX', 0, `"content-type" LIKE 'text/%'`],
    ['b AND x-trace-id IS NULL', 'SYNTAX', 6, 'b AND "x-trace-id" IS NULL'],
    ['order.id = 1', 'CHARACTER', 5, '"order.id" = 1'],
    ['b AND n IN (1, 2)', 'SYNTAX', 12, 'b AND (n = 1 OR n = 2)'],
    ['n NOT IN (-1,2.5)', 'SYNTAX', 10, '(n <> -1 AND n <> 2.5)'],
    ["day >= '2026-01-01'", 'TYPE', 7, 'day >= 1767225600000'],
    ["n > '5'", 'TYPE', 4, 'n > 5'],
    ['a = 1 -- note', 'COMMENT', 6, 'a = 1'],
    ['a = 1 // note', 'COMMENT', 6, 'a = 1'],
    ['a /* two\nlines */ = 1', 'COMMENT', 2, 'a = 1'],
    ['a\u00a0= 1', 'CHARACTER', 1, 'a = 1'],
    ['a = \u200b1', 'CHARACTER', 4, 'a = 1'],
    ['\ufeffa = 1', 'CHARACTER', 0, 'a = 1'],
    ["q = 'open", 'UNCLOSED_QUOTE', 4, "q = 'open'"],
    ["q = 'x AND b = 1", 'UNCLOSED_QUOTE', 4, "q = 'x' AND b = 1"],
    ["q = 'x AND b = 'y'", 'SYNTAX', 16, "q = 'x' AND b = 'y'"],
    ["q = 'O'Brien'", 'SYNTAX', 7, "q = 'O''Brien'"],
    ["q = 'it\\'s'", 'SYNTAX', 9, "q = 'it''s'"],
  ])('%j', (text, code, position, corrected) => {
    const error = errorOf(text)
    expect(error).toMatchObject({ code: `SELECTOR_${code}`, position })
    expect(error.hint.slice(error.hint.indexOf(': ') + 2)).toBe(corrected)
    expect(error.message).toContain(error.hint)
    expect(() => parse(corrected)).not.toThrow()
  })
})

describe('errors', () => {
  test.each([
    ["a = '5';", 'CHARACTER', 7],
    ['a = 1 AND', 'SYNTAX', 9],
    ['AND = 1', 'SYNTAX', 0],
    ['a = 08', 'NUMBER', 4],
    ['a = 1e309', 'NUMBER', 4],
    ["s = 'a' OR 'b'", 'TYPE', 11],
    ["s LIKE 'a' ESCAPE '!!'", 'ESCAPE', 18],
  ])('%j has no hint to guess', (text, code, position) => {
    expect(errorOf(text)).toMatchObject({ code: `SELECTOR_${code}`, position, hint: undefined })
  })

  test('the caret stands under the cause, across line breaks', () => {
    expect(errorOf('a = 1\r\n\tAND b ; 2').message).toBe(
      ['Unexpected ; at position 14', '  a = 1   AND b ; 2', '                ^'].join('\n'),
    )
  })

  test('a byte-order mark is named', () => {
    expect(errorOf('\ufeffa = 1').message).toContain('byte-order mark')
  })

  test('a quoted name on the right is offered both readings', () => {
    expect(errorOf('color = "red"').message).toMatch(/'red'.*\("red"\)/)
  })

  test('control characters are spelled out', () => {
    const { message } = errorOf("a = '\x1b[2J\u202e' != 1")
    expect(message).toContain('\\u{1b}[2J\\u{202e}')
    expect(message).not.toContain('\x1b')
  })

  test('stay short for huge input', () => {
    const filler = 'a = 1 OR '.repeat(100_000)
    const error = errorOf(`${filler}b != 2 OR ${filler}c`)
    expect(error.message.length).toBeLessThan(500)
    expect(error.hint).toContain('b <> 2')
  })
})

describe('limits', () => {
  test.each([
    ['(', ')'],
    ['NOT ', ''],
    ['NOT (', ')'],
    ['- ', ''],
  ])('nesting by %j is accepted up to the limit and refused past it', (open, close) => {
    const nested = (depth) => `${open.repeat(depth)}a${open === '- ' ? ' = 1' : close.repeat(depth)}`
    expect(() => parse(print(parse(nested(MAX_DEPTH))))).not.toThrow()
    expect(errorOf(nested(MAX_DEPTH + 1)).code).toBe('SELECTOR_TOO_DEEP')
    expect(errorOf(nested(100_000)).code).toBe('SELECTOR_TOO_DEEP')
  })

  test('text is accepted up to the length limit and refused past it', () => {
    expect(parse('é'.repeat(MAX_LENGTH)).kind).toBe('name')
    expect(errorOf('a'.repeat(MAX_LENGTH + 1)).code).toBe('SELECTOR_TOO_LONG')
  })

  test('terms are accepted up to their limit and refused past it', () => {
    expect(parse(`${'a OR '.repeat(MAX_TERMS - 1)}a`).operands).toHaveLength(MAX_TERMS)
    expect(errorOf(`${'a OR '.repeat(MAX_TERMS)}a`).code).toBe('SELECTOR_TOO_LONG')
    expect(errorOf(`a LIKE '${'%a'.repeat(MAX_TERMS)}'`).code).toBe('SELECTOR_TOO_LONG')
  })

  test('a number of a million digits is refused', () => {
    expect(errorOf(`a = ${'9'.repeat(1e6)}`).code).toBe('SELECTOR_NUMBER')
  })
})

// Durable subscriptions store text that derives from this.
test.each([
  ["a=1and(b='it''s'or not c)", "a = 1 AND (b = 'it''s' OR NOT c)"],
  ['((a) and (b and c)) or (d and e)', 'a AND b AND c OR d AND e'],
  ['not a = 1', 'NOT (a = 1)'],
  ['a = 0x10 or a = 010L or a = 7. or a = -0.0 or a = 1.5f', 'a = 16 OR a = 8 OR a = 7 OR a = 0 OR a = 1.5'],
  ['a = 1e18 or a = 1e19 or a = 1e-7', 'a = 1000000000000000000 OR a = 1e+19 OR a = 1e-7'],
  ['a > -9223372036854775808', 'a > -9223372036854775808'],
  ['a-(b-c)*-(-d) > - -1', 'a - (b - c) * -(-d) > 1'],
  ['"a" = ("b-c") and "not" is not null', 'a = ("b-c") AND "not" IS NOT NULL'],
  ["a not in('x','y') and b not like 'x!%' escape '!'", "a NOT IN ('x', 'y') AND b NOT LIKE 'x!%' ESCAPE '!'"],
  ['(a not between 1 and b+1) = true', '(a NOT BETWEEN 1 AND b + 1) = TRUE'],
])('%j prints as %j', (text, printed) => {
  expect(print(parse(text))).toBe(printed)
})
