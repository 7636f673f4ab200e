// Finds one header in the property list of an AMQP 0-9-1 content header frame without decoding the rest.

const Flag = { contentType: 0x8000, contentEncoding: 0x4000, headers: 0x2000 } as const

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

/** The value of a header, if it was sent as a 64-bit integer. */
export function findLong(bytes: Buffer, name: string): bigint | undefined {
  const afterShortString = (at: number) => at + 1 + bytes.readUInt8(at)
  const flags = bytes.readUInt16BE(0)
  if (!(flags & Flag.headers)) return undefined
  let at = 2
  if (flags & Flag.contentType) at = afterShortString(at)
  if (flags & Flag.contentEncoding) at = afterShortString(at)
  const end = at + 4 + bytes.readUInt32BE(at)
  for (let key = at + 4; key < end; ) {
    const tag = afterShortString(key)
    const type = String.fromCharCode(bytes.readUInt8(tag))
    if (type === 'l' && bytes.toString('utf8', key + 1, tag) === name) return bytes.readBigInt64BE(tag + 1)
    key = tag + 1 + (WIDTHS[type] ?? 4 + bytes.readUInt32BE(tag + 1))
  }
  return undefined
}
