import { randomUUID } from 'node:crypto'
import type { EventEmitter } from 'node:events'
import { Client, type IFrame, type StompConfig } from '@stomp/stompjs'
import amqplib, { type Channel, type ChannelModel } from 'amqplib'
import rhea, { type Connection, type ConnectionOptions, type EventContext } from 'rhea'
import { WebSocket } from 'ws'
import type { BrokerDetails } from '../../launcher/index.ts'

/** A stompjs client that is not active yet. It does not reconnect unless `config` says so. */
export function stompClient(broker: BrokerDetails, config: StompConfig = {}): Client {
  return new Client({
    webSocketFactory: () => new WebSocket(broker.stompUrl, ['v12.stomp']),
    reconnectDelay: 0,
    // RabbitMQ's watch on them crashes when it throttles a burst of SEND frames, which closes the socket.
    ...(broker.name === 'rabbitmq' && { heartbeatOutgoing: 0 }),
    ...config,
    connectHeaders: { login: broker.username, passcode: broker.password, ...config.connectHeaders },
  })
}

/** Activates the client and waits for CONNECTED. The client's own callbacks still run. */
export async function activate(client: Client): Promise<Client> {
  const { onConnect, onStompError, onWebSocketClose } = client
  await new Promise<void>((resolve, reject) => {
    client.onConnect = (frame) => {
      resolve()
      onConnect(frame)
    }
    client.onStompError = (frame) => {
      reject(stompError(frame))
      onStompError(frame)
    }
    client.onWebSocketClose = (event) => {
      reject(new Error('The WebSocket closed before CONNECTED'))
      onWebSocketClose(event)
    }
    client.activate()
  })
  return client
}

/**
 * Sends a frame with the `receipt` header that `send` is given, and waits for the RECEIPT.
 * Rejects on an ERROR frame or a lost connection.
 */
export function withReceipt(client: Client, send: (header: { receipt: string }) => void): Promise<void> {
  const { onStompError, onWebSocketClose } = client
  const receipt = randomUUID()
  return new Promise<void>((resolve, reject) => {
    client.onStompError = (frame) => reject(stompError(frame))
    client.onWebSocketClose = (event) => {
      reject(new Error('The WebSocket closed before the RECEIPT'))
      onWebSocketClose(event)
    }
    client.watchForReceipt(receipt, () => resolve())
    send({ receipt })
  }).finally(() => Object.assign(client, { onStompError, onWebSocketClose }))
}

const stompError = (frame: IFrame) => new Error(`STOMP ERROR: ${frame.headers.message} ${frame.body}`.trim())

/** What rhea's `connect` takes. It does not reconnect unless `options` says so. */
export function rheaOptions(broker: BrokerDetails, options: Partial<ConnectionOptions> = {}): ConnectionOptions {
  const { hostname, port } = new URL(broker.amqpUrl)
  const { username, password } = broker
  const defaults = { host: hostname, port: Number(port), username, password, reconnect: false, tcp_no_delay: true }
  return { ...defaults, ...options } as ConnectionOptions
}

/** An open rhea connection in a container of its own. It leaves no listener on the connection. */
export async function connectRhea(broker: BrokerDetails, options?: Partial<ConnectionOptions>): Promise<Connection> {
  // Without a listener somewhere, rhea prints every disconnection.
  const container = rhea.create_container().on('disconnected', () => {})
  const connection = container.connect(rheaOptions(broker, options))
  await rheaEvent(connection, 'connection_open', ['connection_error', 'disconnected'])
  return connection
}

export async function closeRhea(connection: Connection): Promise<void> {
  const wasOpen = connection.is_remote_open()
  connection.set_reconnect(false)
  connection.close()
  if (wasOpen) await rheaEvent(connection, ['connection_close', 'disconnected'])
}

/** Waits for one of the `wanted` events, and rejects with the peer's error on one of the `failures`. */
export function rheaEvent(
  emitter: EventEmitter,
  wanted: string | string[],
  failures: string[] = [],
): Promise<EventContext> {
  return new Promise((resolve, reject) => {
    const listeners = [wanted, failures].flat().map((event) => {
      const listener = (context: EventContext) => {
        for (const remove of listeners) remove()
        if (!failures.includes(event)) return resolve(context)
        const cause = context.error ?? context.receiver?.error ?? context.sender?.error ?? context.connection.error
        reject(new Error(`${event}: ${cause instanceof Error ? cause.message : JSON.stringify(cause)}`, { cause }))
      }
      emitter.on(event, listener)
      return () => emitter.off(event, listener)
    })
  })
}

export async function connectAmqplib(broker: BrokerDetails): Promise<ChannelModel> {
  const connection = await amqplib.connect(broker.amqpUrl, { noDelay: true })
  // A killed broker would otherwise end the process. Whatever was waiting on the connection still rejects.
  return connection.on('error', () => {})
}

export async function closeAmqplib(closable: ChannelModel | Channel): Promise<void> {
  await closable.close().catch((error: Error) => {
    if (error.name !== 'IllegalOperationError') throw error
  })
}
