import { describe, inject, onTestFinished } from 'vitest'
import { type Broker, type BrokerName, brokerNames, type StartOptions } from '../../launcher/index.ts'
import { LiveBroker } from './live-broker.ts'
import { type Pair, pairs } from './protocols.ts'
import { startConfigured } from './start-brokers.ts'

/** A suite for one broker, which is skipped, with the reason in its title, where that broker is not to be had. */
export function describeBroker(name: BrokerName, suite: (name: BrokerName) => void, title: string = name): void {
  const entry = inject('roster')[name]
  if ('unavailable' in entry) describe.skip(`${title} (${entry.unavailable.replaceAll('\n', ' ')})`, () => suite(name))
  else describe(title, () => suite(name))
}

export function describeBrokers(suite: (name: BrokerName) => void, names = brokerNames): void {
  for (const name of names) describeBroker(name, suite)
}

/** A suite for each broker and each protocol that it speaks. */
export function describePairs(suite: (pair: Pair) => void, chosen = pairs): void {
  for (const pair of chosen) describeBroker(pair.broker, () => suite(pair), `${pair.broker} over ${pair.protocol}`)
}

/** The broker that all tests share. In `beforeAll`, take `new LiveBroker(sharedBroker(name))` and close it yourself. */
export function sharedBroker(name: BrokerName) {
  const entry = inject('roster')[name]
  if ('unavailable' in entry) throw new Error(entry.unavailable)
  return entry
}

/** The shared broker for the current test, which clears away what it opened when it finishes. */
export function useBroker(name: BrokerName): LiveBroker {
  const live = new LiveBroker(sharedBroker(name))
  onTestFinished(() => live.close())
  return live
}

/** A broker for the current test alone, which it may therefore restart. Starting one takes seconds. */
export async function useOwnBroker(
  name: BrokerName,
  options?: StartOptions,
): Promise<LiveBroker & Pick<Broker, 'restart'>> {
  const broker = await startConfigured(name, options)
  const live = new LiveBroker(broker)
  onTestFinished(() => live.close().finally(broker.stop))
  return Object.assign(live, { restart: broker.restart })
}
