import { readFileSync } from 'node:fs'
import type { JmsMessage } from '../jms-message.ts'

/** A case of cases.jsonl, a model-labelled conformance corpus. */
export interface Case {
  id: string
  selector: string
  convertStrings: boolean
  message: JmsMessage
  expect: 'true' | 'false' | 'unknown' | 'syntax-error'
}

function toValue({ type, value }: { type: string; value: string }): unknown {
  if (type === 'long') return BigInt(value)
  return type === 'float' || type === 'double' ? Number(value) : value
}

export const corpus: Case[] = readFileSync(new URL('cases.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => {
    const { headers, properties, convertStrings = false, ...rest } = JSON.parse(line)
    const values = Object.keys(properties).map((name) => [name, toValue(properties[name])])
    return { ...rest, convertStrings, message: { headers, properties: Object.fromEntries(values) } }
  })
