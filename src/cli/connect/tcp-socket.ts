import { connect, isIP } from 'node:net'
import { connect as connectSecurely } from 'node:tls'
import type { IStompSocket } from '@stomp/stompjs'
import type { Address } from './address.ts'

const State = { connecting: 0, open: 1, closed: 3 }

/** A TCP connection with as much of a WebSocket's interface as stompjs uses. */
export function tcpSocket({ host, port, isSecure, shown }: Address): IStompSocket {
  const tcp = isSecure
    ? connectSecurely({ host, port, servername: isIP(host) ? undefined : host })
    : connect({ host, port })
  let readyState = State.connecting
  const socket: IStompSocket = {
    url: shown,
    onopen: null,
    onmessage: null,
    onerror: null,
    onclose: null,
    get readyState() {
      return readyState
    },
    send: (data) => void tcp.write(typeof data === 'string' ? data : new Uint8Array(data as ArrayBuffer)),
    close: () => void tcp.end(),
  }
  tcp.setNoDelay()
  tcp.on(isSecure ? 'secureConnect' : 'connect', () => {
    readyState = State.open
    socket.onopen?.({})
  })
  tcp.on('data', (bytes) => socket.onmessage?.({ data: new Uint8Array(bytes).buffer }))
  tcp.on('error', (error) => socket.onerror?.({ error }))
  tcp.on('close', () => {
    readyState = State.closed
    socket.onclose?.({})
  })
  return socket
}
