import { test } from 'vitest'
import { rabbitPaths } from './support/paths.ts'
import { describePaths, useTrial } from './support/suites.ts'

/** Moments before the first byte goes out. After these, each chunk that crosses the proxy is one. */
const earlyMoments = [(act) => act(), queueMicrotask, process.nextTick, setImmediate]
const CHUNKS_PAST_READY = 3

/** Subscribes again and again, and ends each subscription one moment later than the last, until past `ready`. */
async function atEveryMoment(trial, end) {
  await trial.establish()
  for (let moment = 0, late = 0; late < CHUNKS_PAST_READY; moment++) {
    await trial.send(3)
    const { plans } = trial
    let ending: Promise<unknown> | undefined
    let chunks = moment - earlyMoments.length
    const act = () => {
      trial.proxy.watch = undefined
      if (!ending && trial.plans > plans) late++
      ending ??= end(consumer)
    }
    const consumer = trial.consume('0', {
      subscribing() {
        if (chunks < 0) earlyMoments[moment](act)
        else trial.proxy.watch = () => void (chunks-- === 0 && act())
      },
    })
    // A subscription may have fewer chunks than this.
    await trial.until('the moment', () => ending || trial.plans > plans)
    act()
    await ending
    await trial.untilSocketsClose()
  }
  trial.consume()
  await trial.catchUp()
}

describePaths((path) => {
  test('closing the client at any moment of subscribing loses nothing and leaves nothing open', async (context) => {
    const trial = await useTrial(context, path)
    await atEveryMoment(trial, (consumer) => consumer.close())
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    context.expect(trial.failures).toEqual([])
  })

  test('cancelling at any moment of subscribing repeats nothing and leaves only what the user opened', async (context) => {
    const trial = await useTrial(context, path)
    await atEveryMoment(trial, async (consumer) => {
      await consumer.cancel()
      await trial.until('ours to close', () => consumer.channels() === 1 && trial.proxy.connections.length === 1)
      await consumer.close()
    })
    context.expect(await trial.verdict()).toEqual({ lost: [], wrong: [], duplicated: 0 })
    context.expect(trial.failures).toEqual([])
  })
})

describePaths(
  (path) => {
    test('closing the connection under an open channel, at any moment, loses nothing', async (context) => {
      const trial = await useTrial(context, path)
      await atEveryMoment(trial, (consumer) => consumer.close('connection'))
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
      context.expect(trial.failures).toEqual([])
    })
  },
  rabbitPaths.filter(({ protocol }) => protocol === 'amqp091'),
)
