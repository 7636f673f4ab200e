import { expect, onTestFinished, test } from 'vitest'
import { describeBrokers, useOwnBroker } from '../support/index.ts'
import { paths, titleOf } from './support/paths.ts'
import { Trial } from './support/trial.ts'

describeBrokers((name) => {
  // Starting a broker takes seconds, so all its paths go through one restart.
  test('every path loses nothing, and filters again, when the broker is killed under load', {
    timeout: 240_000,
  }, async () => {
    const { details, restart } = await useOwnBroker(name)
    const own = paths.filter(({ broker }) => broker === name)
    const trials = await Promise.all(own.map((path) => Trial.start(path, details)))
    onTestFinished(async () => void (await Promise.all(trials.map((trial) => trial.close()))))

    await Promise.all(
      trials.map(async (trial) => {
        await trial.replanned(() => trial.consume())
        trial.load()
        await trial.progress(50)
        await trial.untilBrokerMayDie()
      }),
    )
    const restarting = restart()
    const outcomes = await Promise.all(
      trials.map(async (trial) => {
        await trial.replanned(() => restarting)
        await trial.progress(50)
        await trial.catchUp()
        const { lost, wrong } = await trial.verdict()
        return { path: titleOf(trial.path), where: trial.plan?.where, lost, wrong }
      }),
    )
    expect(outcomes).toEqual(own.map((path) => ({ path: titleOf(path), where: path.where, lost: [], wrong: [] })))
  })
})
