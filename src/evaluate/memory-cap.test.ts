import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'

const program = `
  import { compile } from ${JSON.stringify(new URL('../index.ts', import.meta.url).href)}
  for (const text of ['a'.repeat(2e7), '('.repeat(1e6), 'a + '.repeat(1e6)]) {
    try {
      compile(text)
    } catch (error) {
      console.log(error.code, error.message.length < 400)
    }
  }`

test('selectors past the limits are refused with a short error, in a heap of 128 MB', () => {
  const flags = ['--max-old-space-size=128', '--import', 'tsx', '--input-type=module']
  const printed = execFileSync(process.execPath, [...flags, '--eval', program], { encoding: 'utf8' })
  expect(printed.trim().split('\n')).toEqual([
    'SELECTOR_TOO_LONG true',
    'SELECTOR_TOO_DEEP true',
    'SELECTOR_TOO_LONG true',
  ])
})
