import type { ChannelModel, ConfirmChannel } from 'amqplib'
import { load } from './libraries.ts'
import { Refusal, Session } from './session.ts'

/** amqplib wraps the broker's words in its own. */
function toRefusal(error: Error): Error {
  const [, said] = /with message "(.*)"/s.exec(error.message) ?? []
  return said ? new Refusal(said) : error
}

export class AmqplibSession extends Session {
  #model!: ChannelModel

  /** A channel that is closed, and so gives back what it holds, before the connection is. */
  async channel(): Promise<ConfirmChannel> {
    const channel = await this.answer(this.#model.createConfirmChannel())
    this.onClose(() => channel.close())
    // The call that caused the error rejects with it too.
    return channel.on('error', () => {})
  }

  override answer<T>(promise: Promise<T>): Promise<T> {
    return super.answer(promise.catch((error) => Promise.reject(toRefusal(error))))
  }

  protected async connect() {
    const { host: hostname, port, isSecure, username, password, vhost = '/', cwd } = this.address
    this.#model = await load('amqplib', cwd).connect(
      { protocol: isSecure ? 'amqps' : 'amqp', hostname, port, username, password, vhost: encodeURIComponent(vhost) },
      { noDelay: true },
    )
    this.#model.on('error', this.fail).on('close', this.fail)
    const { product, version } = this.#model.connection.serverProperties
    return { product, version }
  }

  protected disconnect(): Promise<unknown> {
    return this.#model.close()
  }
}
