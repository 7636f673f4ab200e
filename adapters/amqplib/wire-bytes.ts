// Takes the property list of an AMQP 0-9-1 content header frame apart, and puts it together, without decoding values.

/** The width of each property, in the order of their flags. */
const PROPERTIES = [
  'text',
  'text',
  'table',
  1,
  1,
  'text',
  'text',
  'text',
  'text',
  8,
  'text',
  'text',
  'text',
  'text',
] as const

export const Property = { headers: 2, expiration: 7 } as const

/** The field types as RabbitMQ has them. Any other starts with its own 32-bit length. */
const WIDTHS: Readonly<Record<string, number>> = {
  V: 0,
  t: 1,
  b: 1,
  B: 1,
  s: 2,
  u: 2,
  I: 4,
  i: 4,
  f: 4,
  D: 5,
  l: 8,
  d: 8,
  T: 8,
}

const flagOf = (index: number): number => 0x8000 >> index

/** Each property's bytes, where it is present. */
export function splitProperties(bytes: Buffer): (Buffer | undefined)[] {
  const flags = bytes.readUInt16BE(0)
  let at = 2
  return PROPERTIES.map((width, index) => {
    if (!(flags & flagOf(index))) return undefined
    const start = at
    at += width === 'text' ? 1 + bytes.readUInt8(at) : width === 'table' ? 4 + bytes.readUInt32BE(at) : width
    return bytes.subarray(start, at)
  })
}

export function joinProperties(properties: (Buffer | undefined)[]): Buffer {
  const flags = Buffer.alloc(2)
  flags.writeUInt16BE(properties.reduce((sum, property, index) => sum + (property ? flagOf(index) : 0), 0))
  return Buffer.concat([flags, ...properties.filter((property) => property !== undefined)])
}

/** The name and the bytes of each entry of a table. */
export function* entriesOf(table: Buffer | undefined): Generator<[name: string, entry: Buffer]> {
  for (let start = 4; table && start < table.length; ) {
    const tag = start + 1 + table.readUInt8(start)
    const end = tag + 1 + (WIDTHS[String.fromCharCode(table.readUInt8(tag))] ?? 4 + table.readUInt32BE(tag + 1))
    yield [table.toString('utf8', start + 1, tag), table.subarray(start, end)]
    start = end
  }
}

function withLength(width: 1 | 4, bytes: Buffer): Buffer {
  const length = Buffer.alloc(width)
  length.writeUIntBE(bytes.length, 0, width)
  return Buffer.concat([length, bytes])
}

export const shortText = (text: string): Buffer => withLength(1, Buffer.from(text))

export const textEntry = (name: string, text: string): Buffer =>
  Buffer.concat([shortText(name), Buffer.from('S'), withLength(4, Buffer.from(text))])

export const tableOf = (entries: Buffer[]): Buffer => withLength(4, Buffer.concat(entries))

/** The value of a header, if it was sent as a 64-bit integer. */
export function findLong(bytes: Buffer, wanted: string): bigint | undefined {
  for (const [name, entry] of entriesOf(splitProperties(bytes)[Property.headers])) {
    const tag = 1 + entry.readUInt8(0)
    if (name === wanted && String.fromCharCode(entry.readUInt8(tag)) === 'l') return entry.readBigInt64BE(tag + 1)
  }
  return undefined
}
