import { inspect } from 'node:util'
import fc from 'fast-check'
import { compile } from 'jms-selector'
import { collector, type LiveBroker, type Protocol } from '../support/live.ts'
import { connectConsumer } from './consumers.ts'
import { arrivals, publishMarkers, withMarker } from './markers.ts'
import { mustArrive, type Published } from './oracle.ts'
import { nameOf, publishRandom } from './publish.ts'
import * as random from './random.ts'

type Kind = 'queue' | 'topic' | 'stream'

export interface Round {
  consumer: Protocol
  kind: Kind
  seed: number
}

export interface Tally {
  selectors: number
  /** By where the plan said that the filtering is done. `refused`: a shared queue, and a push that is not exact. */
  plans: Record<'broker' | 'both' | 'client' | 'refused', number>
  /** Pairs of a selector and a message. */
  compared: number
  matched: number
  /** Pairs whose answer turns on something that the wire drops. */
  undecided: number
  differences: string[]
}

export const emptyTally = (): Tally => ({
  selectors: 0,
  plans: { broker: 0, both: 0, client: 0, refused: 0 },
  compared: 0,
  matched: 0,
  undecided: 0,
  differences: [],
})

/** On a queue each selector gets only what those before it left. */
export const SELECTORS_PER_ROUND: Record<Kind, number> = { queue: 5, topic: 20, stream: 20 }

const show = (value: unknown) => inspect(value, { depth: null, breakLength: Infinity, compact: true })

/** Random messages from every kind of producer, and random selectors through one kind of consumer. */
export async function runRound(live: LiveBroker, { consumer, kind, seed }: Round, tally: Tally): Promise<void> {
  const broker = live.name
  const destination = await (kind === 'topic' ? live.topic() : live.queue(kind === 'stream' ? { type: kind } : {}))
  const subscribe = await connectConsumer(live, consumer)

  const selectors = fc.sample(random.selector, { seed, numRuns: SELECTORS_PER_ROUND[kind] }).map((each, at) => {
    const text = withMarker(each.text, `end-${at}`)
    return { marker: `end-${at}`, options: { selector: text, convertStrings: each.convertStrings } }
  })

  async function open({ marker, options }: (typeof selectors)[number]) {
    const bodies = collector<string>()
    // Nothing in a STOMP subscription proves to be a topic on Artemis.
    const policy = kind === 'topic' && broker === 'artemis' ? { unmatched: 'discard' as const } : {}
    const plan = await subscribe(destination, { ...options, ...policy }, (message) =>
      bodies.add(nameOf(message)),
    ).catch((error) => {
      if (kind !== 'queue' || broker === 'rabbitmq' || error.code !== 'SUBSCRIPTION_CANNOT_KEEP') throw error
    })
    tally.selectors++
    tally.plans[plan?.where ?? 'refused']++
    return async (waiting: readonly Published[]): Promise<Published[]> => {
      if (!plan) return [...waiting]
      await arrivals(bodies, marker, `the markers of ${show(options)}, pushed as ${plan.pushed}`)
      await plan.close()
      const selector = compile(options.selector, options)
      const got = bodies.items.filter((body) => body !== marker)
      const differ = (what: string) =>
        tally.differences.push(
          `${broker} ${consumer} ${kind}, seed ${seed}: ${show(options)} pushed as ${plan.pushed}: ${what}`,
        )
      if (got.length !== waiting.filter(({ sent }) => got.includes(sent.body)).length) differ(`got ${got}`)
      return waiting.filter((message) => {
        const expected = mustArrive(selector, message, { broker, consumer, where: plan.where })
        const arrived = got.includes(message.sent.body)
        tally[expected === undefined ? 'undecided' : 'compared']++
        if (expected) tally.matched++
        if (expected === !arrived) differ(`${arrived ? 'got' : 'missed'} ${show(message.sent)} from ${message.by}`)
        return !arrived
      })
    }
  }

  const publishAll = async () => {
    const messages = await publishRandom(live, destination, consumer, seed)
    await publishMarkers(
      live,
      destination,
      selectors.map(({ marker }) => marker),
    )
    return messages
  }

  if (kind === 'queue') {
    let waiting = await publishAll()
    for (const selector of selectors) waiting = await (await open(selector))(waiting)
    await live.disconnect()
    const left = (await live.drain(destination)).filter((body) => !body.startsWith('end-')).sort()
    const expected = waiting.map(({ sent }) => sent.body).sort()
    if (String(left) !== String(expected)) {
      tally.differences.push(`${broker} ${consumer} queue, seed ${seed}: left ${left} in place of ${expected}`)
    }
  } else {
    const checks = []
    for (const selector of selectors) checks.push(await open(selector))
    const messages = await publishAll()
    for (const check of checks) await check(messages)
  }
  await live.disconnect()
}
