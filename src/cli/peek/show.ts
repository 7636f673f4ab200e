import { isUtf8 } from 'node:buffer'
import { toJson } from '../json.ts'
import { counted, escaped, type Output } from '../terminal.ts'
import type { Seen } from './look.ts'

const LONGEST_BODY = 500

/** Bytes that are text read as text. */
export const readable = (body: unknown): unknown =>
  body instanceof Uint8Array && isUtf8(body) ? Buffer.from(body).toString() : body

/** A value as a selector would spell it, so that the text '5' and the number 5 look different. */
const literal = (value: unknown): string =>
  typeof value === 'string' ? `'${escaped(value.replaceAll("'", "''"))}'` : toJson(value)

function showBody(body: unknown): string {
  if (body instanceof Uint8Array) return `(${counted(body.length, 'byte')})`
  const text = typeof body === 'string' ? body : toJson(body)
  const rest = text.length - LONGEST_BODY
  return rest > 0 ? `${escaped(text.slice(0, LONGEST_BODY))}… (${counted(rest, 'more character')})` : escaped(text)
}

export function showMessage({ headers, properties, body }: Seen, out: Output): string {
  const fields = (values: object) =>
    Object.entries(values)
      .map(([name, value]) => `${escaped(name)} = ${literal(value)}`)
      .join(', ')
  const rows = { headers: fields(headers), properties: fields(properties), body: showBody(readable(body)) }
  return Object.entries(rows)
    .map(([label, text]) => `  ${out.paint('dim', label.padEnd(10))}  ${text}`)
    .join('\n')
}
