import type { Client, IMessage, StompHeaders, StompSubscription } from '@stomp/stompjs'
import { ourOptions, type SelectorOptions, toSettings } from '../../src/consume/options.ts'
import { Subscriber } from '../../src/consume/subscribe.ts'
import { NO_SELECTOR, type SelectorSubscription, Subscription } from '../../src/consume/subscription.ts'
import type { Selector } from '../../src/evaluate/selector.ts'
import { Acknowledgements, type Verb } from './acknowledgements.ts'
import { StompConnection } from './connection.ts'
import { deleteCompanion, StompEndpoint } from './endpoint.ts'
import type { StompDelivery } from './lane.ts'

export type SubscribeHeaders = { selector?: string | Selector | undefined } & Record<
  string,
  string | Selector | undefined
>

export interface Subscribed {
  subscription: Subscription<IMessage>
  handle: StompSubscription & SelectorSubscription
}

interface Entry {
  subscription: Subscription<IMessage>
  ackMode: string
  endpoint?: StompEndpoint
}

/** The subscriptions of one wrapped client. It replaces the client's methods that they have to go through. */
export class SelectorClientState {
  defaults: SelectorOptions = {}
  readonly #connection: StompConnection
  readonly #acknowledgements: Acknowledgements
  readonly #subscriber = new Subscriber<IMessage>()
  /** The subscriptions with selectors, by id. */
  readonly #entries = new Map<string, Entry>()
  /** Ended ones too, until they have let go of all that they opened. */
  readonly #all = new Set<Subscription<IMessage>>()
  #identifying: Promise<void> | undefined

  constructor(client: Client) {
    const connection = new StompConnection(client, () => this.#onLost())
    const acknowledgements = new Acknowledgements(connection)
    this.#connection = connection
    this.#acknowledgements = acknowledgements
    const { begin, commit, abort } = client
    Object.assign(client, {
      subscribe: (...args: Parameters<SelectorClientState['subscribe']>) => this.subscribe(...args).handle,
      unsubscribe: (id: string, headers?: StompHeaders) => void this.#unsubscribe(id, headers),
      ack: this.#settler('ack'),
      nack: this.#settler('nack'),
      begin(transaction?: string) {
        const { id } = begin.call(client, transaction)
        return { id, commit: () => client.commit(id), abort: () => client.abort(id) }
      },
      commit(transaction: string) {
        commit.call(client, transaction)
        acknowledgements.endTransaction(transaction, true)
      },
      abort(transaction: string) {
        abort.call(client, transaction)
        acknowledgements.endTransaction(transaction, false)
      },
      deactivate: async (options?: { force?: boolean }) => {
        const closing = [...this.#all].map((subscription) => this.#afterCommits(() => subscription.close()))
        if (options?.force) connection.dropOthers()
        await Promise.all([connection.native.deactivate(options), ...closing])
      },
    })
  }

  subscribe(
    destination: string,
    callback: (message: IMessage) => void,
    given: SubscribeHeaders = {},
    options?: SelectorOptions,
  ): Subscribed {
    const { selector, ...headers } = given as SubscribeHeaders & StompHeaders
    const settings = toSettings(ourOptions(this.defaults, { selector }, options), true)
    const connection = this.#connection
    const id = headers.id ?? connection.newId()
    const ackMode = headers.ack ?? 'auto'
    const subscription: Subscription<IMessage> = new Subscription(settings, destination, {
      handle: (delivery: StompDelivery) => {
        const { message } = delivery
        message.headers.subscription = id
        this.#acknowledgements.adopt(subscription, delivery, ackMode)
        try {
          callback(message)
        } catch (error) {
          settings.logger.error({ destination, err: error }, 'A handler threw')
        }
      },
      end: () => void subscription.released.then(() => entry.endpoint?.unsubscribe(async () => {}, undefined)),
      report: (error) => connection.report(error),
    })
    if (ackMode !== 'auto') subscription.prefetch = Number(headers['prefetch-count']) || Infinity
    const entry: Entry = { subscription, ackMode }
    const onSelected = (message: IMessage) => {
      subscription.countSelected()
      callback(message)
    }
    // stompjs throws here when it is not connected.
    const plain =
      settings.selector && connection.client.connected
        ? undefined
        : connection.native.subscribe(destination, onSelected, headers)
    if (plain) return { subscription, handle: this.#decoratePlain(plain, subscription) }

    this.#all.add(subscription)
    void subscription.released.then(() => this.#all.delete(subscription))
    this.#entries.set(id, entry)
    const start = async () => {
      entry.endpoint = new StompEndpoint(connection, destination, { ...headers, id }, onSelected)
      await this.#subscriber.start(subscription, entry.endpoint)
      if (!entry.endpoint.hasSubscribed && !subscription.isOver) connection.askForReceipt(headers.receipt)
    }
    if (connection.peer) void start()
    else
      this.#identify().then(
        () => (subscription.isOver ? undefined : start()),
        (error) => subscription.fail(error),
      )
    const unsubscribe = (more?: StompHeaders) =>
      this.#entries.get(id) === entry ? this.#unsubscribe(id, more) : this.#unsubscribeAgain(id, more)
    const handle = { id, unsubscribe: (more?: StompHeaders) => void unsubscribe(more) }
    return {
      subscription,
      handle: subscription.decorate(handle, () => unsubscribe().then(() => subscription.released)),
    }
  }

  /** Its frames are the same as ever, unless someone asks whether it is ready. */
  #decoratePlain(plain: StompSubscription, subscription: Subscription<IMessage>): Subscribed['handle'] {
    const connection = this.#connection
    const { unsubscribe } = plain
    const socket = connection.client.webSocket
    let wasAsked = false
    const ask = () => {
      if (wasAsked) return
      wasAsked = true
      connection.roundTrip().then(
        () => subscription.accepted(NO_SELECTOR),
        (error) => subscription.close(error),
      )
    }
    let isSubscribed = true
    plain.unsubscribe = (headers) => {
      isSubscribed = false
      void subscription.close()
      unsubscribe(headers)
      deleteCompanion(connection, headers)
    }
    const dispose = async () => {
      // Ids start again with each connection.
      const isCurrent = isSubscribed && connection.client.webSocket === socket
      isSubscribed = false
      await Promise.all([subscription.close(), isCurrent && connection.unsubscribe(plain.id)])
    }
    return subscription.decorate(plain, dispose, ask)
  }

  #unsubscribe(id: string, headers?: StompHeaders): Promise<void> {
    const entry = this.#entries.get(id)
    if (!entry) {
      this.#connection.native.unsubscribe(id, headers)
      deleteCompanion(this.#connection, headers)
      return Promise.resolve()
    }
    const { subscription, endpoint } = entry
    this.#entries.delete(id)
    return this.#afterCommits(async () => {
      const stopping = endpoint?.unsubscribe(() => subscription.close(), headers) ?? subscription.close()
      deleteCompanion(this.#connection, headers)
      await stopping.catch((error) => subscription.warn('The durable subscription was not deleted', { err: error }))
    })
  }

  /** Classic deletes a durable subscription by a second UNSUBSCRIBE. Without headers, that has nothing to do. */
  async #unsubscribeAgain(id: string, headers: StompHeaders | undefined): Promise<void> {
    if (headers && this.#connection.isOpen && !this.#entries.has(id)) await this.#unsubscribe(id, headers)
  }

  /** Acknowledgements in a transaction go out after its commit, and must not find their connection gone. */
  #afterCommits(action: () => Promise<void>): Promise<void> {
    return this.#acknowledgements.committing?.then(action) ?? action()
  }

  #settler(verb: Verb): Client['ack'] {
    return (messageId, subscriptionId, headers) => {
      const { subscription, ackMode = '' } = this.#entries.get(subscriptionId) ?? {}
      if (!subscription?.reader) return this.#connection.native[verb](messageId, subscriptionId, headers)
      for (const delivery of subscription.running) {
        const { ack, 'message-id': id } = delivery.message.headers
        if (ack === messageId || id === messageId) {
          return this.#acknowledgements.settle(subscription, delivery as StompDelivery, ackMode, verb, headers)
        }
      }
    }
  }

  /** The CONNECTED frame of a client that was wrapped late is gone, so another connection asks again. */
  #identify(): Promise<void> {
    const connection = this.#connection
    this.#identifying ??= connection
      .onAnother(async ({ peer }) => peer)
      .then((peer) => {
        if (connection.isOpen) connection.peer ??= peer
      })
      .finally(() => {
        this.#identifying = undefined
      })
    return this.#identifying
  }

  #onLost(): void {
    this.#entries.clear()
    this.#acknowledgements.clear()
    for (const subscription of this.#all) {
      subscription.disconnect('lost')
      void subscription.close()
    }
  }
}
