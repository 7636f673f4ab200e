// What this adapter uses of amqplib beyond its declared API. It is the same from 0.10 on, except where noted.
import type { EventEmitter } from 'node:events'
import type { Duplex } from 'node:stream'
import type { Channel } from 'amqplib'

export const Method = { basicPublish: 3932200, confirmSelect: 5570570, confirmSelectOk: 5570571 } as const
export const HEADER_FRAME = { type: 2, basicClass: 60, propertiesAt: 19, end: 0xce } as const

export interface RawConnection extends EventEmitter {
  serverProperties: { product?: string; version?: string }
  frameMax: number
  channelMax: number
  blocked?: boolean
  channels: ({ buffer: Duplex } | null)[]
  /** The bytes that are not parsed yet. Older versions call them `rest`. */
  unparsed?: { bytes: Buffer }
  rest?: Buffer
  recvFrame(): { fields: object } | false
  sendBytes(bytes: Buffer): void
  sendContent(channel: number, body: Buffer): void
  close(done?: (error: Error | null) => void): void
}

export interface RawChannel extends Omit<Channel, 'connection'> {
  connection: RawConnection
  ch: number
  open(): Promise<unknown>
  rpc(method: number, fields: object, reply: number): Promise<unknown>
  sendImmediately(method: number, fields: object): void
  pushConfirmCallback(confirmed: (error: Error | null) => void): void
  closeWithError(method: undefined, reason: string, code: number, error: unknown): void
}

export type Callback<T> = (error: Error | null, value?: T) => void

/** The two APIs have the same methods, but the callback API's take one more argument. */
export const takesCallbacks = (channel: RawChannel): boolean => channel.rpc.length === 4

type Methods = {
  [Name in keyof RawChannel as RawChannel[Name] extends (...args: never) => Promise<unknown>
    ? Name
    : never]: RawChannel[Name]
}

/** Calls amqplib's own method, never our replacement, under either API. Pass every argument before the callback. */
export async function call<Name extends keyof Methods>(
  channel: RawChannel,
  name: Name,
  ...args: Parameters<Methods[Name]>
): Promise<Awaited<ReturnType<Methods[Name]>>> {
  const method = Object.getPrototypeOf(channel)[name]
  if (!takesCallbacks(channel)) return method.apply(channel, args)
  return new Promise<never>((resolve, reject) => {
    method.call(channel, ...args, (error: Error | null, value: never) => (error ? reject(error) : resolve(value)))
  })
}

/**
 * amqplib writes only once it has read all that has arrived, and a crash until then would repeat what was acknowledged.
 * But what a handler has published must go out first, or the crash would lose it.
 */
export function writeNow({ connection, ch }: RawChannel): void {
  const buffer = connection.channels[ch]?.buffer
  if (connection.channels.some((other) => other && other.buffer !== buffer && other.buffer.readableLength > 0)) return
  const frames: Buffer[] = []
  for (let frame = buffer?.read(); frame; frame = buffer?.read()) frames.push(frame)
  if (frames.length > 0) connection.sendBytes(Buffer.concat(frames))
}

/** A channel of our own on the same connection. Its errors go to whichever call is waiting, and to any later listener. */
export async function openSibling(channel: RawChannel): Promise<RawChannel> {
  const sibling = new (channel.constructor as new (connection: RawConnection) => RawChannel)(channel.connection)
  sibling.on('error', () => {})
  await call(sibling, 'open')
  return sibling
}

/** The broker may have closed it already, which is as good. */
export const closeQuietly = (channel: RawChannel): Promise<void> =>
  new Promise((resolve) => {
    // Older versions never answer a close that the connection's end overtakes.
    channel.once('close', resolve)
    call(channel, 'close').then(resolve, () => resolve())
  })

/** Runs calls that the broker may refuse, since a refusal closes the channel that they were made on. */
export async function onSpareChannel<T>(channel: RawChannel, use: (spare: RawChannel) => Promise<T>): Promise<T> {
  const spare = await openSibling(channel)
  return use(spare).finally(() => closeQuietly(spare))
}
