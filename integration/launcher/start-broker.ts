import type { Broker, BrokerName, StartOptions } from './broker.ts'
import { artemis } from './brokers/artemis.ts'
import { classic } from './brokers/classic.ts'
import { rabbitmq, rabbitmqWith } from './brokers/rabbitmq.ts'
import { BrokerError } from './errors.ts'
import { launch } from './launch.ts'
import { freePortsFor } from './ports.ts'
import { untilServing } from './readiness.ts'
import { host, password, type Recipe, username } from './recipe.ts'
import { type Bridge, bridgeWebSocketTo } from './websocket-bridge.ts'

const recipes: Record<BrokerName, Recipe> = { artemis, classic, rabbitmq }

export const brokerNames = Object.keys(recipes) as readonly BrokerName[]

/**
 * Starts a real broker on loopback, downloading it the first time. It is gone when this process is.
 *
 * @example
 * await using broker = await startBroker('artemis')
 * const client = new Client({ brokerURL: broker.stompUrl })
 */
export async function startBroker(name: BrokerName, options: StartOptions = {}): Promise<Broker> {
  if (!brokerNames.includes(name)) {
    throw new TypeError(`Unknown broker ${JSON.stringify(name)}: expected one of ${brokerNames.join(', ')}`)
  }
  if (options.definitions && name !== 'rabbitmq') throw new TypeError('Only RabbitMQ takes definitions')
  const recipe: Recipe = options.definitions ? rabbitmqWith(options.definitions) : recipes[name]
  const ports = await freePortsFor(recipe.image.ports)
  const instance = await launch(name, recipe, ports, options)

  let bridge: Bridge | undefined
  let stopped: Promise<void> | undefined
  let restarted: Promise<unknown> = Promise.resolve()
  const stop = () => {
    bridge?.close()
    stopped ??= restarted.then(() => instance.stop())
    return stopped
  }
  const serving = () =>
    untilServing(instance, ports).catch(async (cause: Error) => {
      const log = (await instance.log()).trimEnd().split('\n').slice(-30).join('\n')
      const message = `${recipe.title} did not start: ${cause.message}. Its log ends:\n${log}`
      throw new BrokerError('BROKER_FAILED', name, message, { cause })
    })

  try {
    const version = await serving()
    let webSocket = recipe.webSocket?.(ports)
    if (!webSocket) webSocket = bridge = await bridgeWebSocketTo(ports.stomp)
    return {
      name,
      version,
      runtime: instance.containerId ? 'container' : 'process',
      containerId: instance.containerId,
      username,
      password,
      stompUrl: `ws://${host}:${webSocket.port}${webSocket.path}`,
      stompTcpUrl: `stomp://${host}:${ports.stomp}`,
      amqpUrl: `amqp://${username}:${password}@${host}:${ports.amqp}`,
      jmsUrl: ports.jms ? `tcp://${host}:${ports.jms}` : undefined,
      async restart() {
        if (stopped) throw new Error(`${recipe.title} was stopped, so it cannot be restarted`)
        // Queued, so that overlapping calls never run two brokers on one set of data.
        const restarting = restarted.then(() => instance.restart()).then(serving)
        restarted = restarting.catch(() => {})
        await restarting
      },
      stop,
      [Symbol.asyncDispose]: stop,
    }
  } catch (error) {
    await stop()
    throw error
  }
}
