import { once } from 'node:events'
import { createServer } from 'node:http'
import { type AddressInfo, connect } from 'node:net'
import { pipeline } from 'node:stream'
import { createWebSocketStream, WebSocketServer } from 'ws'
import { host } from './recipe.ts'

export interface Bridge {
  port: number
  path: string
  close(): void
}

/** Serves WebSocket on a port of its own, and relays each connection byte for byte to a STOMP listener. */
export async function bridgeWebSocketTo(stompPort: number): Promise<Bridge> {
  const server = createServer().listen(0, host).unref()
  await once(server, 'listening')
  new WebSocketServer({ server }).on('connection', (webSocket) => {
    const client = createWebSocketStream(webSocket)
    // A failure on one side ends the other, which is all that a direct connection would show.
    pipeline(client, connect({ host, port: stompPort, noDelay: true }), client, () => {})
  })
  return { port: (server.address() as AddressInfo).port, path: '', close: () => server.close() }
}
