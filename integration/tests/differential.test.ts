// Random selectors and messages through wrapped clients, with what arrives compared to what the engine says.
import { afterAll, expect, test } from 'vitest'
import { emptyTally, runRound, SELECTORS_PER_ROUND } from './differential/run.ts'
import { describeBrokers, protocolsOf, useBroker } from './support/index.ts'

/** For each broker, spread evenly over its kinds of consumer and destination. */
const SELECTORS = Number(process.env.DIFFERENTIAL_SELECTORS ?? 120)
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1)

describeBrokers((broker) => {
  const kinds = ['queue', 'topic', ...(broker === 'rabbitmq' ? ['stream'] : [])]
  const paths = protocolsOf[broker].flatMap((consumer) => kinds.map((kind) => ({ consumer, kind })))
  const tallies = {}

  test.each(paths)('a $kind through $consumer', { timeout: 90_000 + 200 * SELECTORS }, async (path) => {
    const live = useBroker(broker)
    const tally = emptyTally()
    const rounds = Math.ceil(SELECTORS / paths.length / SELECTORS_PER_ROUND[path.kind])
    const first = (SEED * paths.length + paths.indexOf(path)) * 100_000
    for (let seed = first; seed < first + rounds; seed++) await runRound(live, { ...path, seed }, tally)

    const { differences, plans, ...counts } = tally
    tallies[`${broker} ${path.consumer} ${path.kind}`] = { ...counts, ...plans, differences: differences.length }
    expect(differences.slice(0, 5)).toEqual([])
    // The comparison means something only if selectors both take and leave messages, and few pairs go unjudged.
    expect(tally.matched).toBeGreaterThan(tally.compared / 20)
    expect(tally.matched).toBeLessThan(tally.compared * 0.8)
    expect(tally.undecided).toBeLessThan(tally.compared / 20)
  })

  afterAll(() => {
    if (process.env.DIFFERENTIAL_SELECTORS) console.table(tallies)
  })
})
