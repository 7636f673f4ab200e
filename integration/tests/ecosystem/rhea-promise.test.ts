import { withSelectors } from 'jms-selector/rhea'
import rhea from 'rhea'
import { Connection, Container } from 'rhea-promise'
import { expect, onTestFinished, test } from 'vitest'
import { bodyOf, collector, describeBroker, describeBrokers, rheaOptions, useBroker } from '../support/index.ts'
import { expectFilteringAcrossACut } from './across-a-cut.ts'

function open(broker) {
  const rheaConnection = withSelectors(rhea.create_connection(rheaOptions(broker, { reconnect: 50 })))
  const container = Container.copyFromContainerInstance(rheaConnection.container)
  return new Connection({ rheaConnection, container }).open()
}

describeBrokers((name) => {
  test("rhea-promise's createReceiver filters across a reconnect", () =>
    expectFilteringAcrossACut({ broker: name, protocol: 'amqp10' }, async ({ broker, queue, selector, onBody }) => {
      const connection = await open(broker)
      const receiver = await connection.createReceiver({
        source: queue.amqp10.source,
        selector,
        onMessage: ({ message }) => onBody(bodyOf(message)),
        onError: ({ receiver }) => onBody(`error: ${receiver.error.description}`),
      })
      return async () => {
        await receiver.close()
        await connection.close()
      }
    }))
})

describeBroker('rabbitmq', () => {
  async function failing(options) {
    const live = useBroker('rabbitmq')
    const queue = await live.queue()
    const connection = await open(live.details)
    onTestFinished(() => connection.close())
    const errors = collector()
    const handlers = { onMessage() {}, onError: errors.add }
    const receiver = connection.createReceiver({
      source: queue.amqp10.source,
      selector: 'k = 1',
      ...handlers,
      ...options,
    })
    return { live, queue, errors, receiver }
  }

  test("a later failure reaches rhea-promise's onError as an event context", async () => {
    const { live, queue, errors, receiver } = await failing({})
    await receiver
    await (await live.channel()).deleteQueue(queue.name)
    expect((await errors.count(1)).map((context) => context.receiver?.error?.description)).toEqual([expect.any(String)])
  })

  test('so does a plan that cannot be carried out', async () => {
    const { errors, receiver } = await failing({ pushdown: 'require' })
    await receiver.catch(() => {})
    expect((await errors.count(1)).map((context) => context.receiver?.error?.description)).toEqual([
      expect.stringContaining('require'),
    ])
  })
})
