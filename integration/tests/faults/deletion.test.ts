import { test } from 'vitest'
import { sendByRhea } from '../support/producers.ts'
import { paths, rabbitPaths } from './support/paths.ts'
import { describePaths, useTrial } from './support/suites.ts'

async function deleteQueue({ live, destination: { name } }) {
  if (live.name === 'rabbitmq') return (await live.channel()).deleteQueue(name)
  const application_properties = { _AMQ_ResourceName: 'broker', _AMQ_OperationName: 'destroyQueue' }
  const request = { application_properties, body: JSON.stringify([name, true]) }
  await sendByRhea(await live.rhea(), { address: 'activemq.management' }, [request])
}

const states = {
  'is empty': async () => {},
  'has messages held': async (trial, consumer) => {
    await trial.send(300)
    await trial.until('messages to be held', () => consumer.counters().held > 0)
  },
  'has been given its messages back': async (trial, consumer) => {
    await trial.send(300)
    await trial.until('the lap to end', () => consumer.counters().givenBack >= 100 && consumer.counters().held === 0)
  },
}

describePaths((path) => {
  test.for(Object.keys(states))('the user hears when the queue is deleted while it %s', async (state, context) => {
    const trial = await useTrial(context, path)
    let isTold = false
    // RabbitMQ closes the connection of a client that consumes from a quorum queue in the moment of its deletion.
    let hasReconnected = false
    const ended = (how) => {
      isTold = true
      hasReconnected = how === 'on reconnecting'
    }
    const consumer = trial.consume('0', { ended }, { maxHold: 500 })
    await trial.replanned(() => {})
    await states[state](trial, consumer)
    await deleteQueue(trial)
    // A STOMP client that is resting finds out by being refused.
    await trial.until('the user to be told', () => isTold || (path.protocol === 'stomp' && trial.failures.length > 0))
    await trial.until(
      'ours to close',
      () => (hasReconnected || consumer.channels() === 1) && trial.proxy.connections.length <= 1,
    )
    if (path.protocol !== 'stomp') context.expect(trial.failures).toEqual([])
    context.expect(consumer.counters()?.held).toBe(hasReconnected ? undefined : 0)
  })
}, rabbitPaths)

describePaths(
  (path) => {
    test('the user hears when the queue is deleted', async (context) => {
      const trial = await useTrial(context, path)
      let isTold = false
      const ended = () => {
        isTold = true
      }
      await trial.replanned(() => trial.consume('0', { ended }))
      await deleteQueue(trial)
      await trial.until('the user to be told', () => isTold)
    })
  },
  // Classic's protocols cannot delete a queue.
  paths.filter(({ broker, source }) => broker === 'artemis' && source === 'queue'),
)
