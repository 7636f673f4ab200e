import { escaped } from './terminal.ts'

/** One line of JSON that is safe on a terminal. Longs keep every digit, and what JSON lacks stays unlike any literal. */
export function toJson(value: unknown): string {
  if (typeof value === 'bigint') return `${value}`
  if (typeof value === 'number' && !Number.isFinite(value)) {
    return Number.isNaN(value) ? '{"double":"NaN"}' : `${Math.sign(value)}e999`
  }
  if (typeof value !== 'object' || value === null) return escaped(JSON.stringify(value) ?? 'null')
  if (value instanceof Date) return toJson({ timestamp: value.getTime() })
  if (value instanceof Uint8Array) return toJson({ base64: Buffer.from(value).toString('base64') })
  if (Array.isArray(value)) return `[${value.map(toJson).join(',')}]`
  const members = Object.entries(value).filter(([, member]) => member !== undefined)
  return `{${members.map(([name, member]) => `${toJson(name)}:${toJson(member)}`).join(',')}}`
}
