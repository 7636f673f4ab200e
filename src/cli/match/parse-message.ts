import type { JmsMessage } from '../../index.ts'
import { BadLine } from './lines.ts'

type Fields = Record<string, unknown>

const SHAPE = 'Each line must look like {"headers":{…},"properties":{…}}'
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

const isInteger = (text: unknown): text is string => typeof text === 'string' && /^-?\d+$/.test(text)

/**
 * Reads a line of JSON as a message in which the values of `names` are exact.
 * @throws BadLine
 */
export function parseMessage(line: string, names: readonly string[]): JmsMessage {
  const message = parseJson(line)
  if (!isFields(message) || (message.headers === undefined && message.properties === undefined)) {
    const cure = Array.isArray(message) ? "jq -c '.[]' splits an array" : "jq -c '{properties: .}' wraps plain objects"
    throw new BadLine(`is JSON, but not a message. ${SHAPE}; ${cure}`)
  }
  restoreLongs(message, 'headers', line, names)
  restoreLongs(message, 'properties', line, names)
  return message as unknown as JmsMessage
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line)
  } catch (error) {
    // The rest of the parser's message quotes the line.
    const [, position] = /JSON at position (\d+)/.exec((error as Error).message) ?? []
    throw new BadLine(`is not JSON${position ? ` at column ${Number(position) + 1}` : ''}. ${cureFor(line)}`)
  }
}

function cureFor(line: string): string {
  if (/^(\[|\{$)/.test(line.trim())) {
    return "Each message must be on one line: jq -c '.' joins an object's lines, and jq -c '.[]' an array's"
  }
  return /:\s*(NaN|-?Infinity)\s*[,}]/.test(line) ? 'JSON has no NaN or Infinity' : SHAPE
}

/** `JSON.parse` rounds integers past 2^53, so a line that has one is read again with its integers in quotes. */
function restoreLongs(message: Fields, part: string, line: string, names: readonly string[]): void {
  const fields = message[part]
  if (fields == null) return
  if (!isFields(fields)) throw new BadLine(`has "${part}" that are not an object. ${SHAPE}`)
  let spelled: Fields | undefined
  for (const name of names) {
    const value = fields[name]
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER || !Number.isFinite(value)) continue
    spelled ??= JSON.parse(line.replace(STRING_OR_NUMBER, (token) => (isInteger(token) ? `"${token}"` : token)))[part]
    const digits = spelled?.[name]
    if (isInteger(digits)) fields[name] = BigInt(digits)
  }
}
