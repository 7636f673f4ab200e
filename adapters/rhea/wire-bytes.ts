// Finds one value in an encoded AMQP 1.0 message without decoding the rest. Each function takes and gives offsets.

export const Section = { annotations: 0x72, properties: 0x73, applicationProperties: 0x74 } as const

const SYMBOLIC = {
  [Section.annotations]: 'amqp:message-annotations:map',
  [Section.properties]: 'amqp:properties:list',
  [Section.applicationProperties]: 'amqp:application-properties:map',
}

type SectionCode = keyof typeof SYMBOLIC

/** The high half of a type code gives the width of the value, or of its length. */
const FIXED_WIDTHS = [0, 1, 2, 4, 8, 16]
const lengthWidth = (code: number): number => (code & 0x10 ? 4 : 1)

function skip(bytes: Buffer, at: number): number {
  const code = bytes[at] as number
  if (code === 0) return skip(bytes, skip(bytes, at + 1))
  if (code < 0xa0) return at + 1 + (FIXED_WIDTHS[(code >> 4) - 4] as number)
  return lengthWidth(code) === 1 ? at + 2 + (bytes[at + 1] as number) : at + 5 + bytes.readUInt32BE(at + 1)
}

/** Whether a string or a symbol that ends at `end` is this text. Decoding it would take most of a search's time. */
function isText(bytes: Buffer, at: number, end: number, text: string): boolean {
  const start = at + 1 + lengthWidth(bytes[at] as number)
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    if (code > 127) return bytes.toString('utf8', start, end) === text
    if (code !== bytes[start + index]) return false
  }
  return end - start === text.length
}

/** The list or map that is a section's value. */
function findSection(bytes: Buffer, section: SectionCode): number | undefined {
  for (let at = 0; at < bytes.length; at = skip(bytes, at)) {
    const value = skip(bytes, at + 1)
    const isSymbol = (bytes[at + 1] as number) >= 0xa0
    if (isSymbol ? isText(bytes, at + 1, value, SYMBOLIC[section]) : bytes[value - 1] === section) return value
  }
  return undefined
}

const firstItem = (bytes: Buffer, compound: number): number => compound + 1 + 2 * lengthWidth(bytes[compound] as number)

/** A field that the properties section is known to have. */
export function findField(bytes: Buffer, index: number): number | undefined {
  const list = findSection(bytes, Section.properties)
  if (list === undefined) return undefined
  let at = firstItem(bytes, list)
  for (let skipped = 0; skipped < index; skipped++) at = skip(bytes, at)
  return at
}

export function findEntry(bytes: Buffer, section: SectionCode, name: string): number | undefined {
  const map = findSection(bytes, section)
  if (map === undefined) return undefined
  const end = skip(bytes, map)
  for (let key = firstItem(bytes, map); key < end; ) {
    const value = skip(bytes, key)
    if (isText(bytes, key, value, name)) return value
    key = skip(bytes, value)
  }
  return undefined
}
