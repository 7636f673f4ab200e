import { isUtf8 } from 'node:buffer'

const NEWLINE = 0x0a
const LONGEST_LINE = 64 * 2 ** 20

/** Stands for a line that cannot be read as text. */
export class BadLine extends Error {}

/** The lines of a stream without their endings, a chunk's worth at a time. */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<(string | BadLine)[]> {
  let pending: Buffer[] = []
  let pendingSize = 0
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1
    if (end > 0) {
      yield decode(Buffer.concat([...pending, chunk.subarray(0, end)]))
      pending = []
      pendingSize = 0
    }
    pending.push(chunk.subarray(end))
    pendingSize += chunk.length - end
    if (pendingSize > LONGEST_LINE) {
      yield [new BadLine(`is longer than ${LONGEST_LINE / 2 ** 20} MiB, so reading stops here`)]
      return
    }
  }
  if (pendingSize > 0) yield decode(Buffer.concat(pending))
}

function decode(bytes: Buffer): (string | BadLine)[] {
  if (isUtf8(bytes)) return split(bytes.toString())
  return split(bytes.toString('latin1')).map((line) => {
    const own = Buffer.from(line, 'latin1')
    return isUtf8(own) ? own.toString() : new BadLine('is not UTF-8. Save the file as UTF-8')
  })
}

function split(text: string): string[] {
  const lines = text.includes('\r') ? text.split(/\r\n?|\n/) : text.split('\n')
  if (lines.at(-1) === '') lines.pop()
  return lines
}
