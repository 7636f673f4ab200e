import type { Message } from 'amqplib'
import { hiddenField, stateOf } from '../../src/consume/hidden.ts'
import { HEADER_FRAME, type RawConnection } from './internals.ts'

/** By a message's properties: bytes that start with its content header frame. */
const frames = hiddenField<Buffer>()

/** Keeps the bytes of each message's properties, since amqplib's decoding rounds longs and forgets types. */
export function keepEncoded(channel: { connection: object }): void {
  const connection = channel.connection as RawConnection
  stateOf(connection, 'encoded', () => {
    const { recvFrame } = connection
    connection.recvFrame = () => {
      const bytes = connection.unparsed?.bytes ?? (connection.rest as Buffer)
      const isWhole = bytes[0] === HEADER_FRAME.type && bytes.length > 7 && bytes.length > 7 + bytes.readUInt32BE(3)
      const frame = recvFrame.call(connection)
      if (isWhole && frame) frames.set(frame.fields, bytes)
      return frame
    }
  })
}

/** The property flags and list of a message that arrived on a wrapped channel. */
export function encodedOf(message: Message): Buffer | undefined {
  const bytes = frames.get(message.properties)
  return bytes?.subarray(HEADER_FRAME.propertiesAt, 7 + bytes.readUInt32BE(3))
}
