import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { host, type Instance, type Ports, password, username } from './recipe.ts'

const startLimitSeconds = 150
const stompLogin = `CONNECT\naccept-version:1.2\nhost:/\nlogin:${username}\npasscode:${password}\n\n\0`
const amqpSaslHeader = 'AMQP\x03\x01\x00\x00'
const httpRequest = `GET / HTTP/1.1\r\nHost: ${host}\r\n\r\n`

/**
 * Resolves with the broker's version once it answers in each of its protocols. An open port
 * proves nothing: a container engine accepts connections before the broker does.
 */
export async function untilServing(instance: Instance, ports: Ports): Promise<string> {
  const deadline = Date.now() + startLimitSeconds * 1000
  while (await instance.isRunning()) {
    const connected = await firstReply(ports.stomp, stompLogin)
    const version = /^CONNECTED$.*^server:[^/\n]*\/(\S+)/ms.exec(connected)?.[1]
    if (
      version &&
      (await firstReply(ports.amqp, amqpSaslHeader)).startsWith('AMQP') &&
      (!ports.webSocket || (await firstReply(ports.webSocket, httpRequest)).startsWith('HTTP'))
    ) {
      return version
    }
    if (Date.now() > deadline) throw new Error(`it did not answer within ${startLimitSeconds} s`)
    await sleep(100)
  }
  throw new Error('it exited while starting')
}

/** The first bytes that come back, or `''` if none do. */
function firstReply(port: number, request: string): Promise<string> {
  return new Promise((resolve) => {
    const socket = connect({ host, port, timeout: 5000 })
    const finish = (reply = '') => {
      socket.destroy()
      resolve(reply)
    }
    for (const failure of ['error', 'timeout', 'close']) socket.on(failure, () => finish())
    socket.setEncoding('latin1').on('data', finish).write(request)
  })
}
