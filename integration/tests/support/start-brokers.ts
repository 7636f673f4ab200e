import type { BrokerDetails } from '../../launcher/index.ts'
import {
  type Broker,
  BrokerError,
  type BrokerName,
  brokerNames,
  type StartOptions,
  startBroker,
} from '../../launcher/index.ts'

/** For each broker, how to reach it or why it is not there. */
export type Roster = Record<BrokerName, BrokerDetails | { unavailable: string }>

/** Starts one broker in the runtime and from the image that the environment asks for. */
export function startConfigured(name: BrokerName, options?: StartOptions): Promise<Broker> {
  return startBroker(name, {
    runtime: (process.env.JMS_SELECTOR_RUNTIME || undefined) as StartOptions['runtime'],
    image: process.env[`JMS_SELECTOR_${name.toUpperCase()}_IMAGE`] || undefined,
    ...options,
  })
}

/** Starts the brokers that JMS_SELECTOR_ONLY lists, or all. One that cannot be had is an error only in CI. */
export async function startBrokers(): Promise<{ roster: Roster; stop(): Promise<void> }> {
  const wanted = process.env.JMS_SELECTOR_ONLY?.match(/[^\s,]+/g) ?? brokerNames
  const roster = Object.fromEntries(
    brokerNames.map((name) => [name, { unavailable: `${name} is not in JMS_SELECTOR_ONLY` }]),
  ) as Roster
  const started: Broker[] = []
  const stop = async () => {
    await Promise.all(started.map((broker) => broker.stop()))
  }

  const outcomes = await Promise.allSettled(
    (wanted as BrokerName[]).map(async (name) => {
      try {
        const broker = await startConfigured(name)
        started.push(broker)
        roster[name] = JSON.parse(JSON.stringify(broker))
      } catch (error) {
        if (process.env.CI || !(error instanceof BrokerError && error.code === 'BROKER_UNAVAILABLE')) throw error
        console.warn(`Skipping ${name}. ${error.message}`)
        roster[name] = { unavailable: error.message }
      }
    }),
  )
  const failure = outcomes.find((outcome) => outcome.status === 'rejected')
  if (failure) {
    await stop()
    throw failure.reason
  }
  return { roster, stop }
}
