import { Alarm } from '../../src/consume/alarm.ts'
import { stateOf } from '../../src/consume/hidden.ts'
import { randomId } from '../../src/consume/random-id.ts'
import type { RawConnection } from './internals.ts'
import { OwnSession } from './own-session.ts'

/** RabbitMQ allows a connection 64 sessions unless it is set up otherwise. Others allow more than is of any use. */
const sessionsAllowed = ({ channel_max = Infinity }: RawConnection): number => Math.min(channel_max, 512)
const MOST_CONNECTIONS = 8
const PATIENCE = 5000

const sparesOf = (main: RawConnection) => stateOf(main, 'spares', () => new Set<SpareConnections>())

/** More connections to the same broker, as the same user, for the sessions that the user's own cannot spare. */
export class SpareConnections {
  readonly #main: RawConnection
  readonly #onLost: () => void
  readonly #open = new Set<RawConnection>()

  /** The user's connection is closing or lost. */
  static closeAll(main: RawConnection): void {
    for (const spares of sparesOf(main)) spares.close()
  }

  /** `onLost`: one of them has ended, and the broker has its deliveries back. */
  constructor(main: RawConnection, onLost: () => void) {
    this.#main = main
    this.#onLost = onLost
  }

  /** A connection with room for one more session, if there can be one. Three quarters of the user's stay theirs. */
  async withRoom(mayOpen: boolean): Promise<RawConnection | undefined> {
    const hasRoom = (connection: RawConnection, share = 1) =>
      OwnSession.countOn(connection) < sessionsAllowed(connection) * share
    if (hasRoom(this.#main, 1 / 4)) return this.#main
    const spare = [...this.#open].find((connection) => hasRoom(connection))
    return spare ?? (mayOpen && this.#open.size < MOST_CONNECTIONS ? this.#connect() : undefined)
  }

  /** Ends those that have no session left. */
  trim(): void {
    for (const connection of this.#open) if (OwnSession.countOn(connection) === 0) this.#end(connection)
  }

  close(): void {
    for (const connection of this.#open) this.#end(connection)
  }

  async #connect(): Promise<RawConnection | undefined> {
    const main = this.#main
    // A broker may allow each container id one connection.
    const options = { ...main.options, id: undefined, container_id: randomId(), reconnect: false } as never
    const connection = main.container.create_connection(options) as RawConnection
    const answer = new Alarm()
    connection.dispatch = (event) => {
      if (event === 'connection_open') answer.ring()
      else if (/^(connection_|disconnected|(protocol_)?error)/.test(event) && this.#open.has(connection)) {
        const wasInUse = OwnSession.countOn(connection) > 0
        this.#end(connection)
        answer.ring()
        if (wasInUse) this.#onLost()
      }
      return true
    }
    // The user's function may choose a host by this count.
    connection.conn_established_counter = main.conn_established_counter - 1
    connection.connect()
    connection.socket.setNoDelay?.(true)
    this.#open.add(connection)
    sparesOf(main).add(this)
    await answer.wait(PATIENCE)
    // A list of hosts may name unrelated brokers.
    if (connection.is_open() && connection.properties?.cluster_name === main.properties?.cluster_name) return connection
    this.#end(connection)
    return undefined
  }

  #end(connection: RawConnection): void {
    if (!this.#open.delete(connection)) return
    if (this.#open.size === 0) sparesOf(this.#main).delete(this)
    OwnSession.dropAll(connection)
    connection.close()
    // The broker's answer is not waited for past this, since the network may be dead.
    setTimeout(() => connection.abort_socket(connection.socket), PATIENCE).unref?.()
  }
}
