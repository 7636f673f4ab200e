import { expect, onTestFinished } from 'vitest'
import type { BrokerDetails } from '../../launcher/index.ts'
import { TcpProxy } from '../faults/support/proxy.ts'
import { bodiesOf, collector, type Destination, inOrder, numbered, type Pair, useBroker } from '../support/index.ts'

export interface Consuming {
  /** The broker, behind a proxy. */
  broker: BrokerDetails
  queue: Destination
  selector: string
  onBody(body: string): void
}

/**
 * Shows that a consumer gets its matches before its connection is cut and after, and that the queue keeps the rest.
 * `start` resolves with a way to stop it.
 */
export async function expectFilteringAcrossACut(
  { broker, protocol }: Pair,
  start: (consuming: Consuming) => Promise<() => Promise<unknown>>,
): Promise<void> {
  const live = useBroker(broker)
  const queue = await live.queue()
  const proxy = await TcpProxy.start(live.details, protocol)
  onTestFinished(() => proxy.close())
  const messages = numbered(60, (n) => n % 3)
  const wanted = bodiesOf(messages, (kind) => kind === '0')
  const bodies = collector<string>()
  const distinct = () => inOrder([...new Set(bodies.items)])

  await live.publish(protocol, queue, messages.slice(0, 30))
  const stop = await start({ broker: proxy.details, queue, selector: "k = '0'", onBody: bodies.add })
  try {
    expect(await bodies.count(10)).toEqual(wanted.slice(0, 10))
    proxy.cut()
    await live.publish(protocol, queue, messages.slice(30))
    // A message whose acknowledgement was cut off comes again.
    await bodies.until(() => distinct().length >= 20)
  } finally {
    await stop()
  }
  expect(distinct()).toEqual(wanted)
  const left = new Set(await live.drain(queue))
  expect(inOrder([...left])).toEqual(bodiesOf(messages, (kind) => kind !== '0'))
}
