// Runs the scenarios on real brokers. Names narrow it down: npm run demo -- orders artemis rhea
import { type Broker, BrokerError, type BrokerName, brokerNames, startBroker } from 'jms-selector/testing'
import { clientsOf } from './clients/index.ts'
import { type Run, report } from './report.ts'
import { scenarios } from './scenarios/index.ts'
import { Stage } from './stage.ts'

const names = process.argv.slice(2)
const clientNames = Object.keys(clientsOf.rabbitmq)
const known = [...Object.keys(scenarios), ...brokerNames, ...clientNames]
const unknown = names.find((name) => !known.includes(name))
if (unknown !== undefined) {
  console.error(`Unknown name ${JSON.stringify(unknown)}: expected any of ${known.join(', ')}`)
  process.exit(2)
}

/** Where none of a kind is named, all are wanted. */
const isWanted = (name: string, kind: readonly string[]) =>
  names.includes(name) || !kind.some((other) => names.includes(other))

const skipped: BrokerName[] = []

async function start(name: BrokerName): Promise<Broker[]> {
  try {
    const broker = await startBroker(name)
    console.log(`Started ${name} ${broker.version} as a ${broker.runtime}`)
    return [broker]
  } catch (error) {
    if (!(error instanceof BrokerError)) throw error
    const maySkip = error.code === 'BROKER_UNAVAILABLE' && !process.env.CI
    console.error(`${maySkip ? 'Skipping' : 'Cannot start'} ${name}. ${error.message}`)
    if (!maySkip) process.exitCode = 1
    skipped.push(name)
    return []
  }
}

console.log('Starting real brokers. The first run downloads them.')
const brokers = (await Promise.all(brokerNames.filter((name) => isWanted(name, brokerNames)).map(start))).flat()
const pairs = brokers.flatMap((broker) =>
  Object.entries(clientsOf[broker.name])
    .filter(([client]) => isWanted(client, clientNames))
    .map(([client, connect]) => ({ broker, client, connect })),
)

const runs: Run[] = []
for (const [name, { title, run }] of Object.entries(scenarios)) {
  if (pairs.length === 0 || !isWanted(name, Object.keys(scenarios))) continue
  const running = pairs.map(async ({ broker, client, connect }) => {
    const stage = new Stage(broker, connect)
    const failure = await run(stage)
      .finally(() => stage.close())
      .catch((error) => error)
    return { broker: broker.name, client, consumers: stage.consumers, failure }
  })
  const results = await Promise.all(running)
  console.log(report(title, results))
  runs.push(...results)
}
await Promise.all(brokers.map((broker) => broker.stop()))

const right = runs.filter(({ failure }) => !failure).length
console.log(runs.length > 0 ? `\n${right} of ${runs.length} runs gave the right messages.` : '\nNothing was run.')
if (skipped.length > 0) console.log(`Not run: ${skipped.join(', ')}. The top of this output says why.`)
if (right === 0 || right < runs.length) process.exitCode = 1
