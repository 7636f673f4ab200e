import type { Message, Session } from 'rhea'
import { hiddenField } from '../../src/consume/hidden.ts'
import type { RawSession } from './internals.ts'

const encodings = hiddenField<Buffer>()
const arriving = hiddenField<{ parts: Buffer[] }>()

/** Keeps the bytes of each message that arrives on the session, since rhea's decoding forgets types and rounds longs. */
export function keepEncoded(session: Session): void {
  if (arriving.get(session)) return
  const state = { parts: [] as Buffer[] }
  arriving.set(session, state)
  const raw = session as RawSession
  const { on_transfer, _get_link } = raw
  raw.on_transfer = (frame) => {
    const link = _get_link.call(raw, frame)
    if (!arriving.get(link)) {
      arriving.set(link, state)
      // Observers run before any listener.
      link.observers.prependListener('message', ({ message, format }) => {
        const { parts } = state
        if (!format && !encodings.get(message)) {
          encodings.set(message, parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts))
        }
      })
    }
    // rhea adds this frame to the parts of an unfinished delivery itself.
    state.parts = link._incomplete?.frames ?? [frame.payload]
    on_transfer.call(raw, frame)
  }
}

/** The encoded form of a message that arrived on a wrapped connection. */
export function encodedOf(message: Message): Buffer | undefined {
  return encodings.get(message)
}
