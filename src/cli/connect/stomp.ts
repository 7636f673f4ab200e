import { randomUUID } from 'node:crypto'
import type { Client, IMessage, IStompSocket, StompHeaders } from '@stomp/stompjs'
import { load } from './libraries.ts'
import { Refusal, Session } from './session.ts'
import { tcpSocket } from './tcp-socket.ts'

export class StompSession extends Session {
  client!: Client

  /** Sends, and waits for the broker's receipt. */
  send(destination: string, headers: StompHeaders, body = ''): Promise<unknown> {
    return this.#confirmed((receipt) =>
      // A content-length would make it a BytesMessage on ActiveMQ.
      this.client.publish({ destination, body, headers: { ...headers, receipt }, skipContentLengthHeader: true }),
    )
  }

  /** Subscribes with exactly these headers, and resolves with the subscription's id. */
  async subscribe(destination: string, headers: StompHeaders, onMessage: (frame: IMessage) => void): Promise<string> {
    const id = randomUUID()
    await this.#confirmed((receipt) => this.client.subscribe(destination, onMessage, { ...headers, id, receipt }))
    return id
  }

  unsubscribe(id: string): Promise<unknown> {
    return this.#confirmed((receipt) => this.client.unsubscribe(id, { receipt }))
  }

  protected async connect() {
    const { address } = this
    const { username: login, password: passcode, vhost: host, webSocketUrl } = address
    const { Client } = load('@stomp/stompjs', address.cwd)
    const { WebSocket } = await import('ws')
    this.client = new Client({
      webSocketFactory: () =>
        webSocketUrl ? (new WebSocket(webSocketUrl, ['v12.stomp', 'v11.stomp']) as IStompSocket) : tcpSocket(address),
      connectHeaders: { ...(login && { login }), ...(passcode && { passcode }), ...(host && { host }) },
      reconnectDelay: 0,
      onStompError: ({ headers, body }) => this.fail(new Refusal(`${headers.message ?? ''} ${body.split('\n')[0]}`)),
      onWebSocketError: ({ error }) => this.fail(error),
      onWebSocketClose: () => this.fail(),
    })
    return new Promise<{ product: string | undefined }>((resolve) => {
      this.client.onConnect = ({ headers }) => resolve({ product: headers.server })
      this.client.activate()
    })
  }

  protected disconnect(): Promise<unknown> {
    return this.client.deactivate()
  }

  #confirmed(send: (receipt: string) => unknown): Promise<unknown> {
    const receipt = randomUUID()
    return this.answer(
      new Promise((resolve) => {
        this.client.watchForReceipt(receipt, resolve)
        send(receipt)
      }),
    )
  }
}
