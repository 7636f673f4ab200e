import { expect, test } from 'vitest'
import { toJson } from './json.ts'

test('keeps longs whole, and what JSON lacks present', () => {
  const value = { id: 2n ** 63n - 1n, low: -Infinity, nan: NaN, at: new Date(5), bytes: Buffer.of(255), no: undefined }
  expect(toJson(value)).toBe(
    '{"id":9223372036854775807,"low":-1e999,"nan":{"double":"NaN"},"at":{"timestamp":5},"bytes":{"base64":"/w=="}}',
  )
})
