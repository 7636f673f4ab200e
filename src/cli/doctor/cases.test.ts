import { expect, test } from 'vitest'
import { compile } from '../../index.ts'
import { CASES } from './cases.ts'

test.each(CASES)('the engine agrees on $selector', ({ selector, convertStrings, matching, others }) => {
  expect([...matching, ...others].filter(compile(selector, { convertStrings }).matches)).toEqual(matching)
  expect(others).not.toEqual([])
})
