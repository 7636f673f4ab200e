import { equal } from 'node:assert/strict'
import type { TestMessage } from '../../integration/tests/support/messages.ts'
import type { Protocol } from '../../integration/tests/support/protocols.ts'
import type { JmsMessage, MessageView } from '../../src/index.ts'
import { shapesWorkload } from '../engine/workload.ts'
import { loadBuilt } from '../support/built.ts'
import { geometricMean, race } from '../support/measure.ts'
import { duration, figure, judged, type Section, table, times } from '../support/report.ts'
import { CLIENTS, onRabbit } from './support/paths.ts'
import { Queue } from './support/queue.ts'
import { until } from './support/until.ts'

// biome-ignore lint/suspicious/noExplicitAny: hand-written tests take their message's types on trust
type Test = (message: any) => unknown

const SHAPES: ({ name: string; selector: string } & Record<Protocol, Test>)[] = [
  {
    name: 'equality',
    selector: "service = 'overnight'",
    stomp: (m) => m.headers.service === 'overnight',
    amqp10: (m) => m.application_properties?.service === 'overnight',
    amqp091: (m) => m.properties.headers?.service === 'overnight',
  },
  {
    name: 'headers',
    selector: "JMSPriority >= 3 AND JMSType <> 'Sorted'",
    stomp: ({ headers }) => Number(headers.priority ?? 4) >= 3 && headers.type !== 'Sorted',
    amqp10: (m) => (m.priority ?? 4) >= 3 && m.subject !== 'Sorted',
    amqp091: ({ properties }) => (properties.priority ?? 4) >= 3 && properties.type !== 'Sorted',
  },
  {
    name: 'threshold',
    selector: 'weight > 20.5',
    stomp: (m) => Number(m.headers.weight) > 20.5,
    amqp10: (m) => m.application_properties?.weight > 20.5,
    amqp091: (m) => m.properties.headers?.weight > 20.5,
  },
  {
    name: 'between',
    selector: 'attempts BETWEEN 2 AND 4',
    stomp: ({ headers: { attempts } }) => Number(attempts) >= 2 && Number(attempts) <= 4,
    amqp10: ({ application_properties: { attempts } }) => attempts >= 2 && attempts <= 4,
    amqp091: ({ properties: { headers } }) => headers.attempts >= 2 && headers.attempts <= 4,
  },
  {
    name: 'prefix',
    selector: "lane LIKE 'hub-FR/%'",
    stomp: (m) => m.headers.lane?.startsWith('hub-FR/'),
    amqp10: (m) => m.application_properties?.lane?.startsWith('hub-FR/'),
    amqp091: (m) => m.properties.headers?.lane?.startsWith('hub-FR/'),
  },
  {
    name: 'three clauses',
    selector: "country IN ('DE', 'FR') AND weight > 10 AND fragile = TRUE",
    stomp: ({ headers: p }) =>
      (p.country === 'DE' || p.country === 'FR') && Number(p.weight) > 10 && p.fragile === 'true',
    amqp10: ({ application_properties: p }) => (p.country === 'DE' || p.country === 'FR') && p.weight > 10 && p.fragile,
    amqp091: ({ properties: { headers: p } }) =>
      (p.country === 'DE' || p.country === 'FR') && p.weight > 10 && p.fragile,
  },
]

const built = await loadBuilt<typeof import('./support/wires.ts')>('bench/live/support/wires.ts')

/** The messages as a wrapped client hands them over, after a trip through RabbitMQ. */
async function delivered(protocol: Protocol, messages: JmsMessage[]): Promise<object[]> {
  await using queue = await Queue.create(onRabbit(protocol, 'classic'))
  await queue.live.publish(
    protocol,
    queue.destination,
    messages.map((message) => ({ ...message, body: '' }) as TestMessage),
  )
  await using client = await built.connect({ broker: queue.live.details, protocol, isWrapped: true, prefetch: 100 })
  const own: object[] = []
  await client.subscribe(
    queue.destination,
    (_, message) => {
      own.push(message)
      return 'accept'
    },
    { selector: 'JMSType IS NOT NULL' },
  )
  await until(() => own.length === messages.length, `the messages over ${queue.path.label}`)
  return own
}

/** One loop for every contender, so that none is inlined into it. */
function passOver(messages: object[], test: Test, expected: number): () => void {
  return () => {
    let count = 0
    for (let at = 0; at < messages.length; at++) if (test(messages[at])) count++
    equal(count, expected)
  }
}

export const run: Section = async () => {
  const { messages } = shapesWorkload()
  const summary = []
  const detail = SHAPES.map(({ name }) => [name])
  for (const [protocol, client] of Object.entries(CLIENTS) as [Protocol, string][]) {
    const own = await delivered(protocol, messages)
    const { wireFor, toJms } = built[protocol]
    const wire = wireFor({ protocol: 'stomp', product: 'RabbitMQ/4.2' }) as MessageView<object>
    const passes = SHAPES.flatMap((shape) => {
      const selector = built.compile(shape.selector, { convertStrings: protocol === 'stomp' })
      const expected = messages.filter(selector.matches).length
      // As a subscription's reader does it.
      const index = new built.SelectorIndex<true, object>(wire)
      index.add(selector, true)
      return [shape[protocol], (message: object) => index.match(message).length].map((test) =>
        passOver(own, test, expected),
      )
    })
    const best = race(passes, { rounds: 100, warmUp: 20, alternates: true }).map((time) => time / own.length)
    const [byHand, ours] = [0, 1].map((side) => best.filter((_, at) => at % 2 === side)) as [number[], number[]]
    for (const [at, row] of detail.entries())
      row.push(`${figure(byHand[at] as number)} / ${figure(ours[at] as number)}`)
    const [converting = NaN] = race([passOver(own, (message) => toJms(message).headers.JMSType, own.length)])
    const ratio = geometricMean(ours) / geometricMean(byHand)
    summary.push([
      client,
      ...[byHand, ours].map(geometricMean).map(duration),
      judged(times(ratio), ratio <= 2),
      duration(converting / own.length),
    ])
  }
  return {
    markdown: `Goal: within 2x of a hand-written test, as a geometric mean.

${table(['Client', 'Hand-written', 'jms-selector', 'Time / hand-written', '`toJms`'], summary)}

${table(['ns, hand-written / jms-selector', ...Object.values(CLIENTS)], detail)}`,
  }
}
