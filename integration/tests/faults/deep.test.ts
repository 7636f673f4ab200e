// A deep scan over AMQP 1.0 or STOMP spreads over connections of the library's own.
import { test } from 'vitest'
import { rabbitPaths } from './support/paths.ts'
import { describePaths, useTrial } from './support/suites.ts'

/** Enough for a second connection of ours, and some reading on it. */
const DEPTH = { amqp10: 40_000, stomp: 10_000 }
/** The user's connection, and over STOMP the one that any shared queue needs. */
const NEEDED = { amqp10: 1, stomp: 2 }

async function deepQueue(context, path) {
  const trial = await useTrial(context, path, { kindOf: (number) => (number % 20 === 19 ? '0' : '1') })
  await trial.send(DEPTH[path.protocol])
  return trial
}

/** Resolves with the first spare connection on which deliveries are arriving. */
function spareInUse({ proxy, path }) {
  const chunks = new Map()
  return new Promise((resolve) => {
    proxy.watch = ({ connection }) => {
      chunks.set(connection, (chunks.get(connection) ?? 0) + 1)
      if (proxy.connections.indexOf(connection) >= NEEDED[path.protocol] && chunks.get(connection) > 20)
        resolve(connection)
    }
  })
}

describePaths(
  (path) => {
    test('a deep scan goes on when a spare connection is cut', async (context) => {
      const trial = await deepQueue(context, path)
      trial.consume()
      const spare = await spareInUse(trial)
      trial.proxy.cut((connection) => connection === spare)
      await trial.catchUp()
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
      context.expect([trial.plans, trial.failures]).toEqual([1, []])
    })

    test("a deep scan lets go of its spare connections when the user's is cut", async (context) => {
      const trial = await deepQueue(context, path)
      trial.consume()
      const spare = await spareInUse(trial)
      const [own] = trial.proxy.connections
      await trial.replanned(() => trial.proxy.cut((connection) => connection === own))
      await trial.until('the spare connection to close', () => !trial.proxy.connections.includes(spare))
      await trial.catchUp()
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    })

    test('a deep scan makes do where it may have no spare connection', async (context) => {
      const trial = await deepQueue(context, path)
      await trial.replanned(() => trial.consume())
      trial.proxy.limit = NEEDED[path.protocol]
      await trial.catchUp()
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [], duplicated: 0 })
      context.expect(trial.failures).toEqual([])
    })
  },
  rabbitPaths.filter(({ protocol }) => protocol in DEPTH),
)
