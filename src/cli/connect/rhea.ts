import { once } from 'node:events'
import { isIP } from 'node:net'
import type { AmqpError, ConnectionOptions, EventContext, Message, Receiver, Sender, SenderOptions } from 'rhea'
import { type SelectorConnection, withSelectors } from '../../../adapters/rhea/index.ts'
import { load } from './libraries.ts'
import { Refusal, Session } from './session.ts'

function refusal(error: unknown): Refusal {
  const { condition, description } = (error ?? {}) as AmqpError
  return new Refusal([condition, description].filter(Boolean).join(': ') || 'it closed the link')
}

export class RheaSession extends Session {
  connection!: SelectorConnection

  /** Waits until the broker has accepted the link. It attaches even one that it refuses, but with no terminus. */
  attached<Link extends Sender | Receiver>(link: Link): Promise<Link> {
    const role = link.is_receiver() ? 'receiver' : 'sender'
    return this.answer(
      new Promise((resolve, reject) => {
        const refuse = () => reject(refusal(link.error))
        link.once(`${role}_open`, () => {
          if (!(link.is_receiver() ? link.source : link.target)?.address) return
          link.off(`${role}_error`, refuse)
          resolve(link)
        })
        link.once(`${role}_error`, refuse)
      }),
    )
  }

  openSender(options: SenderOptions): Promise<Sender> {
    return this.attached(this.connection.open_sender(options))
  }

  /** Sends, and waits for the broker to accept. */
  async send(sender: Sender, message: Message): Promise<void> {
    if (!sender.sendable()) await this.answer(once(sender, 'sendable'))
    const delivery = sender.send(message)
    await this.answer(once(sender, 'settled'))
    const outcome = delivery.remote_state?.constructor as { composite_type?: string } | undefined
    if (outcome?.composite_type !== 'accepted')
      throw refusal(delivery.remote_state?.error ?? { description: 'a message' })
  }

  protected async connect() {
    const { host, port, isSecure, username, password, vhost, cwd } = this.address
    const container = load('rhea', cwd).create_container()
    for (const event of ['error', 'protocol_error']) container.on(event, this.fail)
    container.on('disconnected', ({ error }: EventContext) => this.fail(error))
    container.on('connection_error', ({ error }: EventContext) => this.fail(refusal(error)))
    container.on('session_error', ({ session }: EventContext) => this.fail(refusal(session?.error)))
    container.on('receiver_error', ({ receiver }: EventContext) => this.fail(refusal(receiver?.error)))
    const options = {
      host,
      port,
      // With a name and no password, rhea logs in anonymously, which a broker answers more clearly than no SASL at all.
      username: username ?? 'anonymous',
      password,
      hostname: vhost ? `vhost:${vhost}` : host,
      ...(isSecure && { transport: 'tls', servername: isIP(host) ? '' : host }),
      reconnect: false,
      tcp_no_delay: true,
    }
    this.connection = withSelectors(container.connect(options as ConnectionOptions), this.libraryOptions)
    await once(this.connection, 'connection_open')
    const { product, version } = this.connection.properties ?? {}
    return { product, version }
  }

  protected disconnect(): Promise<unknown> {
    this.connection.close()
    return once(this.connection, 'connection_close')
  }
}
