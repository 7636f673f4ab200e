import { ignore } from '../../src/consume/alarm.ts'
import { call, closeQuietly, HEADER_FRAME, Method, openSibling, type RawChannel } from './internals.ts'

/** A queue that is being deleted may never confirm. Asking after it this often closes the channel once it is gone. */
const CHECK_EVERY = 1000

/** A confirming channel of ours, which publishes properties that are already encoded. */
export class Outbox {
  isUsable = true
  readonly #channel: RawChannel
  #unconfirmed = 0
  #wasRefused = false
  #checking: ReturnType<typeof setInterval> | undefined

  static async open(sibling: RawChannel): Promise<Outbox> {
    const channel = await openSibling(sibling)
    await call(channel, 'rpc', Method.confirmSelect, { nowait: false }, Method.confirmSelectOk)
    return new Outbox(channel)
  }

  private constructor(channel: RawChannel) {
    this.#channel = channel
    channel.once('close', () => {
      this.isUsable = false
    })
    // A return comes before its confirm and does not say which message it was, so no later confirm counts.
    channel.once('return', () => void this.close())
  }

  fits(properties: Buffer): boolean {
    return HEADER_FRAME.propertiesAt + properties.length < this.#channel.connection.frameMax
  }

  /** Resolves with whether the queue has taken the message. */
  send(queue: string, properties: Buffer, content: Buffer): Promise<boolean> {
    const channel = this.#channel
    return new Promise((resolve) => {
      if (!this.isUsable) return resolve(false)
      channel.sendImmediately(Method.basicPublish, { exchange: '', routingKey: queue, mandatory: true })
      channel.connection.channels[channel.ch]?.buffer.write(headerFrame(channel.ch, content.length, properties))
      channel.connection.sendContent(channel.ch, content)
      if (this.#unconfirmed++ === 0)
        this.#checking = setInterval(() => call(channel, 'checkQueue', queue).catch(ignore), CHECK_EVERY)
      channel.pushConfirmCallback((error) => {
        resolve(this.isUsable && !error)
        this.#wasRefused ||= !!error
        if (--this.#unconfirmed > 0) return
        clearInterval(this.#checking)
        // A full quorum queue marks the channel as refused until it says otherwise. A new channel asks afresh.
        if (this.#wasRefused && this.isUsable) void this.close()
      })
    })
  }

  close(): Promise<void> {
    this.isUsable = false
    return closeQuietly(this.#channel)
  }
}

function headerFrame(channel: number, bodySize: number, properties: Buffer): Buffer {
  const frame = Buffer.alloc(HEADER_FRAME.propertiesAt + properties.length + 1)
  frame.writeUInt8(HEADER_FRAME.type, 0)
  frame.writeUInt16BE(channel, 1)
  frame.writeUInt32BE(frame.length - 8, 3)
  frame.writeUInt16BE(HEADER_FRAME.basicClass, 7)
  frame.writeBigUInt64BE(BigInt(bodySize), 11)
  properties.copy(frame, HEADER_FRAME.propertiesAt)
  frame.writeUInt8(HEADER_FRAME.end, frame.length - 1)
  return frame
}
