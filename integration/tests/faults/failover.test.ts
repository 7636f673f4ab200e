import { expect, onTestFinished, test } from 'vitest'
import { bodiesOf, collector, describeBroker, inOrder, numbered, spell, useBroker } from '../support/index.ts'
import { startConsumer } from './support/consumer.ts'
import { TcpProxy } from './support/proxy.ts'

/** How one RabbitMQ queue is spelled in a way that the other brokers take as the name of a queue of their own. */
function namesake(broker, queue, protocol) {
  const name = protocol === 'stomp' ? queue.stomp.destination : queue.amqp10.source.address
  return spell(broker, 'queue', name)
}

describeBroker('rabbitmq', () =>
  describeBroker('artemis', () => {
    test.for(['stomp', 'amqp10'] as const)(
      'over %s, a reconnect that leads to another kind of broker gets a plan for that one',
      async (protocol) => {
        const [rabbitmq, artemis] = [useBroker('rabbitmq'), useBroker('artemis')]
        const queue = await rabbitmq.queue()
        const stops = {
          client: { live: rabbitmq, destination: queue },
          broker: { live: artemis, destination: namesake('artemis', queue, protocol) },
        }
        const proxy = await TcpProxy.start(rabbitmq.details, protocol)
        const [bodies, plans, failures] = [collector<string>(), collector(), collector()]
        const consumer = startConsumer(
          { broker: proxy.details, protocol, destination: stops.broker.destination, options: { selector: "k = '0'" } },
          {
            handle({ body, ack }) {
              bodies.add(body)
              ack()
            },
            planned: ({ where }) => plans.add(where),
            failed: failures.add,
          },
        )
        onTestFinished(() => consumer.close().then(() => proxy.close()))

        const route = ['client', 'broker', 'client', 'broker'] as const
        const wanted: string[] = []
        for (const [leg, where] of route.entries()) {
          const { live, destination } = stops[where]
          if (leg > 0) {
            proxy.broker = live.details
            proxy.cut()
          }
          await plans.count(leg + 1)
          const messages = numbered(30, (number) => number % 3, leg * 30)
          await live.publish('amqp10', destination, messages)
          wanted.push(...bodiesOf(messages, (kind) => kind === '0'))
          await bodies.until((seen) => wanted.every((body) => seen.includes(body)), `the matches of leg ${leg}`)
        }
        await consumer.close()

        expect(plans.items).toEqual(route)
        expect(failures.items).toEqual([])
        expect(inOrder([...new Set(bodies.items)])).toEqual(wanted)
        for (const { live, destination } of Object.values(stops)) {
          expect((await live.drain(destination)).filter((body) => !wanted.includes(body))).toHaveLength(40)
        }
      },
    )
  }),
)
