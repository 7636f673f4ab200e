import type { GetMessage, Message, Options, Replies } from 'amqplib'
import { bindingsFor } from '../../src/brokers/bindings.ts'
import { badOption } from '../../src/consume/errors.ts'
import { stateOf } from '../../src/consume/hidden.ts'
import { ourOptions, type SelectorOptions, toSettings } from '../../src/consume/options.ts'
import { type Selector, toSelector } from '../../src/evaluate/selector.ts'
import { keepEncoded } from './encoded.ts'
import { type Callback, call, type RawChannel, takesCallbacks } from './internals.ts'
import { accepted, type Outcome, refused } from './ledger.ts'
import { type ConsumeOptions, type Handler, SelectorChannelState } from './selector-channel.ts'

export const stateOfChannel = (channel: object): SelectorChannelState =>
  stateOf(channel, 'amqplib', () => patch(channel as RawChannel))

export function wrapChannel(channel: object, defaults: SelectorOptions | undefined): void {
  const state = stateOfChannel(channel)
  state.defaults = ourOptions(state.defaults, defaults)
}

/** Wraps each channel that a connection makes from now on. */
export function wrapModel(model: object, defaults: SelectorOptions | undefined): void {
  const state = stateOf(model, 'amqplib', () => {
    for (const name of ['createChannel', 'createConfirmChannel']) {
      const create = Reflect.get(model, name) as (...args: unknown[]) => object
      const wrap = (channel: object) => {
        wrapChannel(channel, state.defaults)
        return channel
      }
      Reflect.set(model, name, (...args: unknown[]) => {
        const result = create.apply(model, args) as PromiseLike<object> | RawChannel
        return 'then' in result ? result.then(wrap) : wrap(result)
      })
    }
    return { defaults: {} as SelectorOptions }
  }) as { defaults: SelectorOptions }
  state.defaults = ourOptions(state.defaults, defaults)
}

function patch(channel: RawChannel): SelectorChannelState {
  keepEncoded(channel)
  const state = new SelectorChannelState(channel)
  patchSettling(channel, state)

  /** Replaces a method that takes `arity` arguments, in the style of the API that the channel belongs to. */
  function replace<Args extends unknown[]>(
    name: string,
    arity: number,
    method: (...args: Args) => Promise<unknown>,
  ): void {
    const withCallback = (...args: unknown[]) => {
      const callback = args[arity] as Callback<unknown> | undefined
      // Out of the promise's reach, so that what the callback throws is an exception, as it always was.
      const answer = (...result: Parameters<Callback<unknown>>) => callback && queueMicrotask(() => callback(...result))
      method(...(args.slice(0, arity) as Args)).then(
        (value) => answer(null, value),
        (error) => (callback || error.code > 0 ? answer(error) : queueMicrotask(() => channel.emit('error', error))),
      )
      return channel
    }
    Reflect.set(channel, name, takesCallbacks(channel) ? withCallback : method)
  }

  const prefetch = (count: number, global?: boolean) => {
    state.prefetch[global ? 'all' : 'each'] = count || Infinity
    state.resumeAll()
    return call(channel, 'prefetch', count, global)
  }
  replace('prefetch', 2, prefetch)
  if ('qos' in channel) replace('qos', 2, prefetch)
  replace('consume', 3, (queue: string, handler: Handler, options?: ConsumeOptions | null) =>
    state.consume(queue, handler, options ?? {}),
  )
  replace('assertQueue', 2, (queue?: string, options?: Options.AssertQueue) => state.assertQueue(queue, options))
  replace('cancel', 1, (consumerTag: string) => state.cancel(consumerTag))
  replace('close', 0, async () => void (await Promise.all([state.close(), call(channel, 'close')])))
  replace('get', 2, async (queue: string, options?: Options.Get & SelectorOptions): Promise<GetMessage | false> => {
    if (options?.selector && toSettings(options).selector) throw badOption('get cannot take a selector. Use receive')
    const message = await call(channel, 'get', queue, options)
    if (message && !options?.noAck) state.ledger.addNative(message)
    return message
  })
  replace(
    'bindSelector',
    3,
    async (queue: string, exchange: string, selector: string | Selector): Promise<Replies.Empty> => {
      const { convertStrings } = state.defaults
      for (const binding of bindingsFor(toSelector(selector, { convertStrings }))) {
        await call(channel, 'bindQueue', queue, exchange, '', binding)
      }
      return {}
    },
  )
  return state
}

function patchSettling(channel: RawChannel, state: SelectorChannelState): void {
  const { ack, nack, reject, ackAll, nackAll, recover } = channel
  const chained = takesCallbacks(channel) ? channel : undefined

  /** Returns the message that the channel itself must still settle, if any. Once closed, it throws as it always did. */
  function settle(message: Message, allUpTo: boolean | undefined, outcome: Outcome): Message | undefined {
    const { deliveryTag } = message.fields
    const native = state.ledger.settle(deliveryTag, allUpTo, outcome)
    state.resumeAll()
    if (state.isClosed) return message
    return native === undefined ? undefined : ({ fields: { deliveryTag: native } } as Message)
  }
  function settleAll(outcome: Outcome): RawChannel {
    state.ledger.settleAll(outcome)
    state.resumeAll()
    return channel
  }

  channel.ack = (message, allUpTo) => {
    const native = settle(message, allUpTo, accepted)
    return native ? ack.call(channel, native, allUpTo) : chained
  }
  channel.nack = (message, allUpTo, requeue) => {
    const native = settle(message, allUpTo, refused('nack', requeue))
    return native ? nack.call(channel, native, allUpTo, requeue) : chained
  }
  channel.reject = (message, requeue) => {
    const native = settle(message, false, refused('reject', requeue))
    return native ? reject.call(channel, native, requeue) : chained
  }
  channel.ackAll = () => ackAll.call(settleAll(accepted))
  channel.nackAll = (requeue) => nackAll.call(settleAll(refused('nack', requeue)), requeue)
  channel.recover = (...callback) => recover.apply(settleAll(refused('nack')), callback)
}
