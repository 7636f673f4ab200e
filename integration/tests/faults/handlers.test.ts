import { test } from 'vitest'
import { paths, rabbitPaths } from './support/paths.ts'
import { describePaths, useTrial } from './support/suites.ts'

/** Has the handler do something else with the first delivery of some messages, and resolves once it has. */
async function misbehave(trial, instead) {
  const pending = new Set(['3', '30', '60'])
  const handle = (message) => (pending.delete(message.body) ? instead(message) : message.ack())
  const consumer = trial.consume('0', { handle })
  await trial.replanned(() => {})
  trial.load()
  await trial.until('the handler to misbehave', () => pending.size === 0)
  await trial.progress(20)
  return consumer
}

describePaths((path) => {
  test('a handler that throws loses nothing, and later messages are still filtered', async (context) => {
    const trial = await useTrial(context, path)
    const consumer = await misbehave(trial, () => {
      throw new Error('thrown by the handler')
    })
    await consumer.close()
    trial.consume()
    await trial.catchUp()
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    context.expect(trial.failures).toEqual([])
  })

  test('a handler that hangs holds up no other message, and its own go back at the close', async (context) => {
    const trial = await useTrial(context, path)
    const consumer = await misbehave(trial, () => new Promise(() => {}))
    await trial.catchUp(3)
    await consumer.close()
    trial.consume()
    await trial.catchUp()
    context.expect(await trial.verdict()).toEqual({ lost: [], wrong: [], duplicated: 0 })
    context.expect(trial.failures).toEqual([])
  })
})

describePaths(
  (path) => {
    test('a message that the handler sends back comes again, once', async (context) => {
      const trial = await useTrial(context, path)
      // In a tick of its own, since rhea gives two neighbours that are settled together the same outcome.
      await misbehave(trial, ({ requeue }) => setImmediate(requeue))
      await trial.catchUp()
      context.expect(await trial.verdict()).toEqual({ lost: [], wrong: [], duplicated: 0 })
    })
  },
  // A STOMP NACK never requeues on Artemis or Classic.
  paths.filter(({ broker, protocol }) => broker === 'rabbitmq' || protocol !== 'stomp'),
)

describePaths((path) => {
  test.for(['throws', 'hangs'])(
    'a handler that %s on one message hides no others from another client',
    async (what, context) => {
      const trial = await useTrial(context, path)
      await trial.send(90)
      let hasMisbehaved = false
      const handle = ({ body, ack }) => {
        if (body !== '30' || hasMisbehaved) return ack()
        hasMisbehaved = true
        if (what === 'throws') throw new Error('thrown by the handler')
      }
      trial.consume('0', { handle }, { maxHold: 1000 })
      await trial.until('the handler to misbehave', () => hasMisbehaved)
      trial.consume('1')
      await trial.until("the other client's messages", () => trial.audit.owed('1') === 0)
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    },
  )
}, rabbitPaths)
