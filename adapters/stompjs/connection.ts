import type { Client, IFrame, IMessage, StompHeaders } from '@stomp/stompjs'
import type { Peer } from '../../src/brokers/broker.ts'
import { Alarm, type Deferred, deferred, ignore } from '../../src/consume/alarm.ts'
import { closed, isClosed, refusedByBroker } from '../../src/consume/errors.ts'

/** The receipts and subscription ids that are ours start with this. */
export const OURS = 'jms-selector-'

const SHARED_SETTINGS = [
  'brokerURL',
  'webSocketFactory',
  'stompVersions',
  'connectionTimeout',
  'heartbeatIncoming',
  'heartbeatOutgoing',
  'heartbeatStrategy',
  'splitLargeFrames',
  'forceBinaryWSFrames',
  'appendMissingNULLonIncoming',
] as const
const RETRY = { attempts: 40, pause: 250 }
/** Past this many, only those that are needed are opened. A browser allows a page about 200 WebSockets. */
const MOST_OTHERS = 128

type Callback = 'onConnect' | 'onStompError' | 'onWebSocketClose' | 'onUnhandledMessage'

/** stompjs has no public way to ask for a receipt on a frame that does nothing. */
interface Transmitter {
  _stompHandler: { _transmit(frame: { command: string; headers: StompHeaders }): void }
}

interface Awaited extends Deferred<void> {
  /** Nobody but us is to hear of its failure. */
  isQuiet: boolean
}

const describeError = ({ headers, body }: IFrame): string =>
  `${headers.message ?? ''} ${body.split('\n', 1)[0]}`.trim().slice(0, 500)

/** Follows a client's connections, and turns their receipts into promises. The user's callbacks still get every event. */
export class StompConnection {
  readonly client: Client
  /** The client's own methods, whatever replaces them later. */
  readonly native: Pick<Client, 'subscribe' | 'unsubscribe' | 'ack' | 'nack' | 'deactivate'>
  /** Absent while disconnected, and when the client was already connected as we came to it. */
  peer: Peer | undefined
  /** Subscriptions that we ended. Their last messages are still on the way, unfiltered. */
  readonly retired = new Set<string>()
  readonly #awaited = new Map<string, Awaited>()
  readonly #errorFrames = new WeakSet<object>()
  readonly #others = new Set<StompConnection>()
  #count = 0

  constructor(client: Client, onLost: () => void) {
    this.client = client
    const { subscribe, unsubscribe, ack, nack, deactivate } = client
    this.native = {
      subscribe: subscribe.bind(client),
      unsubscribe: unsubscribe.bind(client),
      ack: ack.bind(client),
      nack: nack.bind(client),
      deactivate: deactivate.bind(client),
    }
    this.#overhear('onConnect', ({ headers }: IFrame) => {
      this.peer = { protocol: 'stomp', product: headers.server }
    })
    this.#overhear('onStompError', (frame: IFrame) => this.#onError(frame))
    this.#overhear(
      'onUnhandledMessage',
      ({ headers: { subscription = '' } }: IMessage) => this.retired.has(subscription) || subscription.startsWith(OURS),
    )
    this.#overhear('onWebSocketClose', () => {
      this.peer = undefined
      this.retired.clear()
      onLost()
      // After a graceful close they are saying goodbye themselves.
      if (client.active) this.dropOthers()
      for (const awaited of this.#awaited.values()) awaited.reject(closed())
      this.#awaited.clear()
    })
  }

  get isOpen(): boolean {
    return this.client.connected && this.client.active
  }

  get hasRoomForAnother(): boolean {
    return this.#others.size < MOST_OTHERS
  }

  newId(): string {
    return `${OURS}${++this.#count}`
  }

  /** Sends a frame, and resolves once the broker has acted on it. A `receipt` among the headers stays the user's. */
  confirm(send: (headers: StompHeaders) => void, headers: StompHeaders = {}, isQuiet = false): Promise<void> {
    const ours = this.newId()
    const { receipt = ours } = headers
    const awaited = { ...deferred(), isQuiet }
    this.client.watchForReceipt(ours, () => {
      this.#awaited.delete(receipt)
      awaited.resolve()
    })
    this.#awaited.set(receipt, awaited)
    send({ ...headers, receipt })
    if (receipt !== ours) this.askForReceipt(ours)
    return awaited.promise
  }

  /** Resolves once the broker has acted on all that was sent so far. */
  async roundTrip(): Promise<void> {
    await this.confirm(({ receipt }) => this.askForReceipt(receipt))
  }

  askForReceipt(receipt: string | undefined): void {
    if (receipt === undefined || !this.isOpen) return
    const { _stompHandler: handler } = this.client as unknown as Transmitter
    const transaction = this.newId()
    handler._transmit({ command: 'BEGIN', headers: { transaction } })
    handler._transmit({ command: 'ABORT', headers: { transaction, receipt } })
  }

  subscribe(destination: string, onMessage: (message: IMessage) => void, headers: StompHeaders): Promise<void> {
    this.retired.delete(headers.id as string)
    return this.confirm((all) => this.native.subscribe(destination, onMessage, all), headers)
  }

  /** It never rejects: a subscription is over all the same when the connection is. */
  async unsubscribe(id: string, headers?: StompHeaders, isQuiet = false): Promise<void> {
    if (this.isOpen) await this.confirm((all) => this.native.unsubscribe(id, all), headers, isQuiet).catch(ignore)
  }

  /** Another connection to the same broker, as the same user. While this one lives, a lost attempt is made again. */
  async openAnother(onLost: () => void = ignore, isWanted = () => true): Promise<StompConnection> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#connectAnother(onLost)
      } catch (error) {
        if (!isClosed(error) || attempt === RETRY.attempts) throw error
        await new Alarm().wait(RETRY.pause)
        if (!this.isOpen || !isWanted()) throw error
      }
    }
  }

  async #connectAnother(onLost: () => void): Promise<StompConnection> {
    // A broker allows each client id one connection.
    const { 'client-id': _, ...connectHeaders } = this.client.connectHeaders
    const connected = deferred()
    const client: Client = new (this.client.constructor as typeof Client)({
      ...Object.fromEntries(SHARED_SETTINGS.map((name) => [name, this.client[name]])),
      connectHeaders,
      reconnectDelay: 0,
      discardWebsocketOnCommFailure: true,
      onConnect: () => connected.resolve(),
      // The broker has acted on everything, so there is no need to wait for its side of the socket.
      onDisconnect: () => void client.deactivate({ force: true }),
      onStompError: (frame) => connected.reject(refusedByBroker(describeError(frame))),
      onWebSocketClose: () => connected.reject(closed('second connection that this selector needs')),
    })
    const another: StompConnection = new StompConnection(client, () => {
      this.#others.delete(another)
      onLost()
    })
    this.#others.add(another)
    client.activate()
    await connected.promise.catch((error) => another.close().then(() => Promise.reject(error)))
    return another
  }

  /** For frames that the broker may refuse, since it then closes the connection. */
  async onAnother<T>(use: (another: StompConnection) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const another = await this.openAnother()
      try {
        return await use(another)
      } catch (error) {
        if (!isClosed(error) || !this.isOpen || attempt === RETRY.attempts) throw error
      } finally {
        await another.close()
      }
    }
  }

  /** Ends the other connections without waiting for a network that may be dead. */
  dropOthers(): void {
    for (const other of this.#others) void other.native.deactivate({ force: true })
  }

  close(): Promise<void> {
    return this.native.deactivate()
  }

  /** Tells the user's `onStompError`, unless it has had the broker's own frame about this. */
  report(error: Error): void {
    if (this.#errorFrames.has(error.cause as object)) return
    const { message } = error
    const binaryBody = new TextEncoder().encode(message)
    const frame = { command: 'ERROR', headers: { message }, body: message, isBinaryBody: false, binaryBody, error }
    this.#errorFrames.add(frame)
    this.client.onStompError(frame)
  }

  #onError(frame: IFrame): boolean {
    if (this.#errorFrames.has(frame)) return false
    this.#errorFrames.add(frame)
    // A broker that names no receipt is answering the oldest frame, since it takes them in order.
    const [oldest = ''] = this.#awaited.keys()
    const receipt = frame.headers['receipt-id'] ?? oldest
    const awaited = this.#awaited.get(receipt)
    this.#awaited.delete(receipt)
    awaited?.reject(refusedByBroker(describeError(frame), frame))
    return awaited?.isQuiet ?? false
  }

  /** `listen` runs before whatever the user assigns, and keeps the event from them by returning true. */
  #overhear<Event>(name: Callback, listen: (event: Event) => unknown): void {
    let isListening = false
    const wrap = (theirs: (event: Event) => void) => (event: Event) => {
      // A callback that calls the one it replaced comes through here twice.
      if (isListening) return theirs.call(this.client, event)
      isListening = true
      try {
        if (listen(event) !== true) theirs.call(this.client, event)
      } finally {
        isListening = false
      }
    }
    let current = wrap(this.client[name] as (event: Event) => void)
    Object.defineProperty(this.client, name, {
      get: () => current,
      set(theirs) {
        current = wrap(theirs)
      },
    })
  }
}
