import type { Message, Session } from 'rhea'
import { hiddenField } from '../../src/consume/hidden.ts'
import type { Context, RawSession } from './internals.ts'

/** By message: the payloads of its frames. */
const encodings = hiddenField<Buffer[]>()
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
      link.observers.prependListener('message', (context) => noteEncoded(session, context))
    }
    // rhea adds this frame to the parts of an unfinished delivery itself.
    state.parts = link._incomplete?.frames ?? [frame.payload]
    on_transfer.call(raw, frame)
  }
}

/** Ties the message that has just arrived on the session to its bytes. */
export function noteEncoded(session: Session, { message, format }: Context): void {
  if (message && !format && !encodings.get(message)) encodings.set(message, arriving.get(session)?.parts ?? [])
}

/** The encoded form of a message that arrived on a wrapped connection. */
export function encodedOf(message: Message): Buffer | undefined {
  const parts = encodings.get(message)
  if (parts && parts.length > 1) parts.splice(0, parts.length, Buffer.concat(parts))
  return parts?.[0]
}

export const sizeOf = (message: Message): number =>
  encodings.get(message)?.reduce((sum, part) => sum + part.length, 0) ?? 0
