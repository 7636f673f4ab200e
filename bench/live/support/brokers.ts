import { readFileSync } from 'node:fs'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { LiveBroker } from '../../../integration/tests/support/live-broker.ts'
import { startConfigured } from '../../../integration/tests/support/start-brokers.ts'

export type Name = 'artemis' | 'rabbitmq'

/** Starts the brokers for this process and its children, unless JMS_SELECTOR_BROKERS names the file of running ones. */
export async function withBrokers(work: () => Promise<void>): Promise<void> {
  if (process.env.JMS_SELECTOR_BROKERS) return work()
  // To start quickly, the launcher turns off the JVM's optimising compiler, which a broker in service has.
  process.env._JAVA_OPTIONS ??= '-XX:TieredStopAtLevel=4'
  await using artemis = await startConfigured('artemis')
  await using rabbitmq = await startConfigured('rabbitmq')
  const directory = await mkdtemp(join(tmpdir(), 'jms-selector-bench-'))
  try {
    process.env.JMS_SELECTOR_BROKERS = join(directory, 'brokers.json')
    await writeFile(process.env.JMS_SELECTOR_BROKERS, JSON.stringify({ artemis, rabbitmq }))
    await work()
  } finally {
    await rm(directory, { recursive: true })
  }
}

export function liveBroker(name: Name): LiveBroker {
  const details = JSON.parse(readFileSync(process.env.JMS_SELECTOR_BROKERS as string, 'utf8'))[name]
  if (details.unavailable) throw new Error(details.unavailable)
  return new LiveBroker(details)
}

export const versionsOf = (...names: Name[]): string =>
  names
    .map((name) => `${name === 'artemis' ? 'Artemis' : 'RabbitMQ'} ${liveBroker(name).details.version}`)
    .join(' and ')
