export type BrokerName = 'artemis' | 'classic' | 'rabbitmq'

export interface StartOptions {
  /** `'auto'`, the default, takes a container where an engine answers and a local process elsewhere. */
  runtime?: 'auto' | 'container' | 'process'
  /** An image to run in place of the maker's pinned one. It implies `runtime: 'container'`. */
  image?: string
  /** RabbitMQ only: users, permissions, policies, queues and so on, as `rabbitmqctl export_definitions` writes them. */
  definitions?: object
  /** Gets a line of text for each step of a download. Default: written to standard error. */
  onProgress?: (line: string) => void
}

/** How to reach a broker. `JSON.stringify(broker)` gives exactly this, so it can be handed to another process. */
export interface BrokerDetails {
  readonly name: BrokerName
  /** As the running broker reports it, such as `'2.57.0'`. */
  readonly version: string
  readonly runtime: 'container' | 'process'
  /** Set when `runtime` is `'container'`. */
  readonly containerId?: string
  readonly username: string
  readonly password: string
  /** STOMP over WebSocket: `ws://127.0.0.1:PORT[/path]`. */
  readonly stompUrl: string
  /** STOMP over TCP: `stomp://127.0.0.1:PORT`. */
  readonly stompTcpUrl: string
  /** AMQP 1.0, and on RabbitMQ 0-9-1 too: `amqp://user:password@127.0.0.1:PORT`. */
  readonly amqpUrl: string
  /** For Java clients, `tcp://127.0.0.1:PORT`: the core protocol on Artemis, OpenWire on Classic. */
  readonly jmsUrl?: string
}

export interface Broker extends BrokerDetails, AsyncDisposable {
  /** Kills the broker without warning, and resolves once it serves again with the same ports and data. */
  restart(): Promise<void>
  /** Ends the broker and deletes its data. A second call waits for the first. */
  stop(): Promise<void>
}
