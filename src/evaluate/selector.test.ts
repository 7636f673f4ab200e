import { describe, expect, test, vi } from 'vitest'
import { compile, InvalidSelectorError, Selector, SelectorIndex } from '../index.ts'
import { MAX_DEPTH } from '../syntax/parser.ts'
import { matcher, toSelector } from './selector.ts'

const withProperties = (properties) => ({ headers: {}, properties })
const sequence = (length, make) => Array.from({ length }, (_, at) => make(at))

describe('combining', () => {
  test('keeps precedence', () => {
    const either = compile('a = 1 or b = 2')
    expect(String(either.and('c or d'))).toBe('(a = 1 OR b = 2) AND (c OR d)')
    expect(either.or(compile('c and d')).text).toBe('a = 1 OR b = 2 OR c AND d')
    expect(either.not().and('c').text).toBe('NOT (a = 1 OR b = 2) AND c')
    expect(either.and('c').matches(withProperties({ a: 1 }))).toBe(false)
  })

  test('refuses text that is not a whole selector', () => {
    expect(() => compile('a').and('b) OR (c')).toThrow(InvalidSelectorError)
  })

  test('takes a blank selector as true', () => {
    expect(String(compile(' ').and('a'))).toBe('a')
    expect(String(compile('a').and(''))).toBe('a')
    expect(compile('a').or('').isBlank).toBe(true)
    expect(compile('').not().matches(withProperties({}))).toBe(false)
  })

  test('carries convertStrings, and refuses a conflict', () => {
    const converting = compile('a > 1', { convertStrings: true })
    expect(
      compile('b = 2')
        .and(converting)
        .matches(withProperties({ a: '2', b: '2' })),
    ).toBe(true)
    expect(() => converting.or(compile('b', { convertStrings: false }))).toThrow(/convertStrings/)
  })

  test('makes a flat chain in a loop', () => {
    const chain = sequence(20_000, (at) => `a = ${at}`).reduce((all, term) => all.or(term), compile('FALSE'))
    expect(chain.tree.operands).toHaveLength(20_001)
    expect(chain.matches(withProperties({ a: 19_999 }))).toBe(true)
  })

  test('refuses to grow past the limit', () => {
    let doubled = compile('a OR b')
    expect(() => {
      for (;;) doubled = doubled.or(doubled)
    }).toThrow(expect.objectContaining({ code: 'SELECTOR_TOO_LONG' }))
  })

  test('refuses to nest past the limit', () => {
    let nested = compile('a')
    for (let depth = 0; depth < MAX_DEPTH; depth++) nested = nested.or('b').and('c')
    expect(nested.matches(withProperties({ a: true, c: true }))).toBe(true)
    expect(() => nested.or('b').and('c')).toThrow(expect.objectContaining({ code: 'SELECTOR_TOO_DEEP' }))
  })
})

describe('options', () => {
  test('an explicit one wins, then the compiled one, then the fallback', () => {
    const [on, off] = [{ convertStrings: true }, { convertStrings: false }]
    expect(toSelector('a').convertStrings).toBe(false)
    expect(toSelector('a', {}, on).convertStrings).toBe(true)
    expect(toSelector(compile('a').and('b'), undefined, on).convertStrings).toBe(true)
    expect(toSelector(compile('a', off), undefined, on).convertStrings).toBe(false)
    expect(toSelector(compile('a', off), on, off).convertStrings).toBe(true)
  })

  test.each([[undefined], [null], [5], [{ text: 'a' }]])('%j is not a selector', (input) => {
    expect(() => compile(input)).toThrow(/must be a string or a Selector/)
  })

  test('only booleans are taken', () => {
    expect(() => compile('a > 1', { convertStrings: 'false' })).toThrow(TypeError)
  })
})

test('keeps the text as typed and lists its names', () => {
  const selector = compile(' b=1  or a > b + JMSPriority')
  expect(selector.text).toBe(' b=1  or a > b + JMSPriority')
  expect(selector.names).toEqual(['b', 'a', 'JMSPriority'])
})

test('a second copy of the library is understood', async () => {
  vi.resetModules()
  const other = await import('../index.ts')
  expect(other.Selector).not.toBe(Selector)
  const foreign = other.compile('a > 1', { convertStrings: true })
  expect(foreign).toBeInstanceOf(Selector)
  expect(
    compile('b')
      .or(foreign)
      .matches(withProperties({ a: '2' })),
  ).toBe(true)
  expect(() => other.compile('(')).toThrow(InvalidSelectorError)
  expect(new Error('other')).not.toBeInstanceOf(InvalidSelectorError)
})

describe.each([true, false])('with codegen %s', (codegen) => {
  test('missing headers and properties are NULL', () => {
    const selector = compile('a IS NULL AND JMSType IS NULL AND toString IS NULL', { codegen })
    for (const message of [{}, { headers: null, properties: null }, withProperties(Object.create(null))]) {
      expect(selector.matches(message)).toBe(true)
      expect(selector.explain(message).result).toBe(true)
    }
  })

  test('a view is asked only for the names in the selector, and restores numbers and objects', () => {
    const restored = []
    const view = {
      reader: (name) => (name === 'JMSType' ? (frame) => frame.type : undefined),
      properties: (frame) => frame.fields,
      restore(value, name) {
        restored.push(name)
        return value.long ?? value
      },
    }
    const matches = matcher(compile("JMSType = 't' AND s = 'x' AND id = 7 AND n > 1", { codegen }), view)
    expect(matches({ type: 't', fields: { s: 'x', id: { long: 7n }, n: 2, unread: 1 } })).toBe(true)
    expect(restored).toEqual(['id', 'n'])
    expect(matches({ type: 't' })).toBe(false)
  })

  test.each([
    ['the deepest logic', `${'b OR c AND ('.repeat(MAX_DEPTH)}a = 1${') = TRUE'.repeat(MAX_DEPTH)}`],
    ['the deepest junctions', `${'b OR c AND ('.repeat(MAX_DEPTH)}a = 1${')'.repeat(MAX_DEPTH)}`],
    ['the deepest arithmetic', `${'0 + 1 * -('.repeat(MAX_DEPTH)}a${')'.repeat(MAX_DEPTH)} = 1`],
    ['30,000 ORs', sequence(30_000, (at) => `a = ${29_999 - at}`).join(' OR ')],
    ['30,000 ANDs', sequence(30_000, (at) => `p${at} IS NULL`).join(' AND ')],
    ['a sum of 150,000', `${'a+'.repeat(149_999)}a = 150000`],
    ['an IN of 150,000', `s IN (${sequence(150_000, (at) => `'${at}'`)})`],
    ['a LIKE of 100,000', `t LIKE '%${'a_'.repeat(50_000)}%'`],
  ])('nothing overflows on %s', (_, text) => {
    const message = withProperties({ a: 1, c: true, s: '149999', t: 'ab'.repeat(50_001) })
    const selector = compile(text, { codegen })
    expect(selector.matches(message)).toBe(true)
    expect(compile(String(selector)).evaluate(message)).toBe(true)
    expect(String(selector.explain(message))).toMatch(/^true/)
    expect(selector.warnings).toEqual([])
    const index = new SelectorIndex()
    for (const value of 'abcd') index.add('FALSE', value)
    index.add(selector, 'large')
    expect(index.match(message)).toEqual(['large'])
  })
})
