import type { Message, Session } from 'rhea'
import { hiddenField } from '../../src/consume/hidden.ts'
import type { Context, RawReceiver, RawSession } from './internals.ts'

/** By message: the payloads of its frames. */
const encodings = hiddenField<Buffer[]>()
const watched = hiddenField<true>()

/** Keeps the bytes of each message that arrives on the session, since rhea's decoding forgets types and rounds longs. */
export function keepEncoded(session: Session): void {
  if (watched.get(session)) return
  watched.set(session, true)
  const raw = session as RawSession
  const { on_transfer, _get_link } = raw
  let parts: Buffer[] = []

  function watch(link: RawReceiver): void {
    watched.set(link, true)
    const { dispatch } = link
    link.dispatch = (event, context) => {
      const { message, format } = context as Context
      if (event === 'message' && message && !format) encodings.set(message, parts)
      return dispatch.call(link, event, context)
    }
  }

  raw.on_transfer = (frame) => {
    const link = _get_link.call(raw, frame)
    if (!watched.get(link)) watch(link)
    // rhea adds this frame to the parts of an unfinished delivery itself.
    parts = link._incomplete?.frames ?? [frame.payload]
    on_transfer.call(raw, frame)
  }
}

/** The encoded form of a message that arrived on a wrapped connection. */
export function encodedOf(message: Message): Buffer | undefined {
  const parts = encodings.get(message)
  if (parts && parts.length > 1) parts.splice(0, parts.length, Buffer.concat(parts))
  return parts?.[0]
}

export const sizeOf = (message: Message): number =>
  encodings.get(message)?.reduce((sum, part) => sum + part.length, 0) ?? 0
