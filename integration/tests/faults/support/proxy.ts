import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import type { BrokerDetails } from '../../../launcher/index.ts'

import type { Protocol } from '../../support/live.ts'

export interface Chunk {
  from: 'client' | 'broker'
  /** Connections are numbered from 0, in the order in which they were made. */
  connection: number
}

type Choice = (connection: number) => boolean

/** Carries one protocol between clients and a broker on loopback, and breaks it on request. */
export class TcpProxy {
  /** Where new connections lead. */
  broker: BrokerDetails
  /** Sees each chunk before it is passed on. Where it returns connections, half of the chunk passes and they are cut. */
  watch: ((chunk: Chunk) => Choice | undefined) | undefined
  /** New connections are dropped at once while this many are open. */
  limit = Infinity
  readonly #urlName: 'stompUrl' | 'amqpUrl'
  readonly #server = createServer({ noDelay: true }, (client) => this.#carry(client))
  readonly #open = new Map<number, Socket[]>()
  #count = 0

  private constructor(broker: BrokerDetails, protocol: Protocol) {
    this.broker = broker
    this.#urlName = protocol === 'stomp' ? 'stompUrl' : 'amqpUrl'
  }

  static async start(broker: BrokerDetails, protocol: Protocol): Promise<TcpProxy> {
    const proxy = new TcpProxy(broker, protocol)
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening')
    return proxy
  }

  /** The broker, as reached through the proxy. */
  get details(): BrokerDetails {
    const url = new URL(this.broker[this.#urlName])
    url.hostname = '127.0.0.1'
    url.port = String((this.#server.address() as AddressInfo).port)
    return { ...this.broker, [this.#urlName]: String(url) }
  }

  /** The numbers of the open connections, oldest first. */
  get connections(): number[] {
    return [...this.#open.keys()]
  }

  cut(chosen: Choice = all): void {
    for (const [connection, sockets] of this.#open) {
      if (!chosen(connection)) continue
      this.#open.delete(connection)
      for (const socket of sockets) socket.destroy()
    }
  }

  /** The open connections stay open, but nothing passes on them any more, as when a network drops packets. */
  silence(chosen: Choice = all): void {
    for (const [connection, sockets] of this.#open) if (chosen(connection)) for (const socket of sockets) socket.pause()
  }

  /** Resolves once it has cut, in the middle of the first chunk for which `isTime` holds. */
  cutAt(isTime: (chunk: Chunk) => boolean, chosen: Choice = all): Promise<void> {
    return new Promise((resolve) => {
      this.watch = (chunk) => {
        if (!isTime(chunk)) return undefined
        this.watch = undefined
        resolve()
        return chosen
      }
    })
  }

  async close(): Promise<void> {
    this.cut()
    await once(this.#server.close(), 'close')
  }

  #carry(client: Socket): void {
    if (this.#open.size >= this.limit) return void client.destroy()
    const { hostname, port } = new URL(this.broker[this.#urlName])
    const broker = connect({ host: hostname, port: Number(port), noDelay: true })
    const connection = this.#count++
    this.#open.set(connection, [client, broker])
    const pass = (from: Chunk['from'], source: Socket, target: Socket) => {
      source.on('data', (bytes) => {
        const chosen = this.watch?.({ from, connection })
        target.write(chosen?.(connection) ? bytes.subarray(0, bytes.length >> 1) : bytes)
        if (chosen) this.cut(chosen)
      })
      source.on('error', () => {})
      source.on('close', () => target.end())
    }
    pass('client', client, broker)
    pass('broker', broker, client)
    client.on('close', () => this.#open.delete(connection))
  }
}

const all: Choice = () => true
