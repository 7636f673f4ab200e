import * as amqplib from 'jms-selector/amqplib'
import * as rhea from 'jms-selector/rhea'
import * as stompjs from 'jms-selector/stompjs'
import { test } from 'vitest'
import { LiveBroker } from '../support/index.ts'
import { paths, rabbitPaths } from './support/paths.ts'
import { describePaths, useTrial } from './support/suites.ts'

/** An adapter, a wrapped client that does not reconnect, and the queue as that client spells it. */
async function open(trial, onTestFinished) {
  const live = new LiveBroker(trial.proxy.details)
  const { name, stomp, amqp10 } = trial.destination
  onTestFinished(() => trial.proxy.cut())
  if (trial.path.protocol === 'stomp') {
    const client = await live.stomp({}, stompjs.withSelectors)
    return [stompjs, client, stomp.destination, { headers: stomp.subscribeHeaders }]
  }
  if (trial.path.protocol === 'amqp10') return [rhea, rhea.withSelectors(await live.rhea()), amqp10.source]
  return [amqplib, amqplib.withSelectors(await live.channel()), name]
}

const waits = {
  receive: (adapter, ...args) => adapter.receive(...args),
  messages: (adapter, ...args) => adapter.messages(...args).next(),
}

describePaths(
  (path) => {
    test.for(Object.keys(waits))('%s rejects when the connection is cut, early or late', async (name, context) => {
      const trial = await useTrial(context, path)
      await trial.send(30)
      for (const moment of [0, 1, 2, 3, 5, 8, 13, 21, 34]) {
        const [adapter, client, queue, more] = await open(trial, context.onTestFinished)
        let outcome: unknown
        let chunks = moment
        const options = { ...more, selector: "k = 'none'", logger: { debug() {}, warn() {}, error() {} } }
        const cutting = trial.proxy.cutAt(() => chunks-- === 0)
        waits[name](adapter, client, queue, options).then(
          (message) => (outcome = { message }),
          (error) => (outcome = error),
        )
        // It may have gone quiet before that many chunks.
        await Promise.race([cutting, new Promise((resolve) => setTimeout(resolve, 200))])
        trial.proxy.watch = undefined
        trial.proxy.cut()
        await trial.until(`an outcome after chunk ${moment}`, () => outcome)
        context.expect(outcome).toBeInstanceOf(Error)
        await trial.untilSocketsClose()
      }
      context.expect(await trial.verdict()).toMatchObject({ lost: [] })
    })
  },
  paths.filter(({ source }) => source !== 'durable'),
)

describePaths(
  (path) => {
    test('a forced deactivate does not wait for a network that has gone silent', async (context) => {
      const trial = await useTrial(context, path)
      const [, client, queue] = await open(trial, context.onTestFinished)
      await client.subscribe(queue, () => {}, { selector: "k = '0'" }).ready
      trial.proxy.silence()
      let isDone = false
      void client.deactivate({ force: true }).then(() => (isDone = true))
      await trial.until('deactivate to resolve', () => isDone, 5000)
    })
  },
  rabbitPaths.filter(({ protocol }) => protocol === 'stomp'),
)
