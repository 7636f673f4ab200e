import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { CACHE_LIMIT } from './view-cache.ts'

const RealFunction = Function

/** A fresh engine, and the source of each function that it tries to make. */
async function watchedEngine({ forbid = false } = {}) {
  const sources = []
  const construct = (_, parts) => {
    sources.push(parts.at(-1))
    if (forbid) throw new EvalError('Refused by the Content-Security-Policy')
    return new RealFunction(...parts)
  }
  vi.resetModules()
  const engine = await import('../index.ts')
  vi.stubGlobal('Function', new Proxy(RealFunction, { construct }))
  return { ...engine, sources }
}

afterEach(() => vi.unstubAllGlobals())

test('where generating code is forbidden, it is tried once and selectors work all the same', async () => {
  const { compile, sources } = await watchedEngine({ forbid: true })
  expect(compile('a > 1').matches({ properties: { a: 2 } })).toBe(true)
  expect(compile("b = 'x'").matches({ properties: { b: 'y' } })).toBe(false)
  expect(sources).toHaveLength(1)
})

test('codegen: false tries nothing, in combinations and in the index too', async () => {
  const { compile, SelectorIndex, sources } = await watchedEngine()
  const selector = compile('a = 1', { codegen: false }).and('b > 1')
  const index = new SelectorIndex()
  for (let value = 0; value < 6; value++) index.add(selector, value)
  expect(index.match({ properties: { a: 1, b: 2 } })).toHaveLength(6)
  expect(selector.matches({ properties: { a: 1, b: 2 } })).toBe(true)
  expect(sources).toEqual([])
})

test('selectors of one structure share their code, until the cache has turned over', async () => {
  const { compile, sources } = await watchedEngine()
  compile("a = 'x' AND b > 1")
  sources.length = 0
  compile("a = 'other' AND b > 2.5")
  expect(sources).toHaveLength(0)
  for (let at = 0; at < CACHE_LIMIT; at++) compile(`name${at}`)
  compile("a = 'x' AND b > 1")
  expect(sources).toHaveLength(CACHE_LIMIT + 1)
})

test("no user's text reaches generated code", async () => {
  const { compile, selector, identifier, like, sources } = await watchedEngine()
  const awkward = fc.string({ unit: fc.constantFrom(...'\'"`\\$}{()[];/*\n\u2028%_a') }).map((text) => `${text}-MARK`)
  fc.assert(
    fc.property(awkward, awkward, (name, value) => {
      const key = identifier(name)
      const built = selector`${key} = ${value} AND ${key} LIKE ${like`%${value}`} AND (${key} + 1 = ${value} OR ${key} IN ${[value, name]})`
      expect(compile(built).matches({ properties: { [name]: value } })).toBe(true)
    }),
    { seed: 1 },
  )
  expect(sources.join()).toContain('return')
  expect(sources.join()).not.toContain('MARK')
})

test('a name that is added to Object.prototype later stays absent', async () => {
  const { compile } = await watchedEngine()
  const admin = compile('isAdmin')
  for (let call = 0; call < 100_000; call++) admin.matches({ properties: {} })
  Object.defineProperty(Object.prototype, 'isAdmin', { value: true, configurable: true })
  const matched = admin.matches({ properties: {} })
  delete Object.prototype.isAdmin
  expect(matched).toBe(false)
})
