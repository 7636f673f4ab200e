import { Versions } from '@stomp/stompjs'
import fc from 'fast-check'
import { selector } from 'jms-selector'
import { withSelectors } from 'jms-selector/stompjs'
import { describe, expect, test } from 'vitest'
import { WebSocket } from 'ws'
import {
  bodyOf,
  collector,
  describeBrokers,
  describePairs,
  numbered,
  pairs,
  uniqueName,
  useBroker,
  wrapped,
} from '../support/index.ts'

const quiet = { debug() {}, warn() {}, error() {} }

const hazards = [
  '\n',
  '\r',
  '\r\n',
  '\0',
  ':',
  '\\',
  '\\n',
  '\\c',
  "'",
  ' ',
  'é',
  '\nack:auto',
  '\n\n\0DISCONNECT\n\n\0',
]
const hostile = fc.string({ unit: fc.constantFrom(...hazards), minLength: 1, maxLength: 4 })
const spacing = fc.constantFrom(' ', '\n', '\r\n', '\t')

/** A wrapped client of this STOMP version, and the text of each frame that it sends. */
async function recorded(live, version, connectHeaders) {
  const frames: string[] = []
  const webSocketFactory = () => {
    const socket = new WebSocket(live.details.stompUrl, ['v12.stomp'])
    const { send } = socket
    return Object.assign(socket, { send: (frame) => frames.push(String(frame)) && send.call(socket, frame) })
  }
  const config = { webSocketFactory, stompVersions: new Versions([version]), connectHeaders }
  return { frames, client: await live.stomp(config, withSelectors) }
}

describeBrokers(
  (broker) => {
    describe.each(['1.1', '1.2'])('STOMP %s', (version) => {
      test.for(['plain', 'durable'])('no text of a %s subscription escapes from its selector header', async (kind) => {
        const live = useBroker(broker)
        const topic = await live.topic()
        const { client, frames } = await recorded(live, version, { 'client-id': uniqueName('client') })
        const durableHeader = broker === 'classic' ? 'activemq.subscriptionName' : 'durable-subscription-name'

        const property = fc.asyncProperty(hostile, spacing, async (text, space) => {
          const value = `a${text}z`
          const headers = {
            ...topic.stomp.subscribeHeaders,
            // Under load, Artemis now and then repeats a message of a durable subscription with `ack: auto`.
            ack: 'client-individual',
            ...(kind === 'durable' && { [durableHeader]: uniqueName('durable') }),
          }
          const bodies = collector<string>()
          frames.length = 0
          const subscription = client.subscribe(
            topic.stomp.destination,
            (message) => bodies.add(bodyOf(message)),
            headers,
            {
              selector: `p${space}=${space}${selector`p = ${value}`.text.slice('p = '.length)}${space}OR${space}last = 'yes'`,
              logger: quiet,
            },
          )
          const { where } = await subscription.ready

          const allowed = [...Object.keys(headers), 'id', 'destination', 'ack', 'receipt', 'selector']
          const own = frames.filter((frame) => frame.startsWith('SUBSCRIBE') && frame.includes(topic.name))
          expect(own).not.toEqual([])
          for (const frame of own) {
            const [, lines] =
              /^SUBSCRIBE\n((?:[^\0\r\n:]+:[^\0\r\n]*\n)+)\n\0$/.exec(frame) ?? expect.fail(JSON.stringify(frame))
            const names = lines.match(/^[^:\n]+/gm)
            expect(allowed).toEqual(expect.arrayContaining(names))
            expect(new Set(names).size).toBe(names.length)
          }

          // No MESSAGE frame carries a NUL, nor a CR before 1.2, and stompjs garbles a backslash before an escape.
          const isUnreadable = where === 'broker' ? /[\0\r]/ : /[\0\r]|\\[:\n]/
          const match = isUnreadable.test(value) ? [] : [{ body: 'match', properties: { p: value } }]
          const others = [
            { body: 'other', properties: { p: 'a' } },
            { body: 'last', properties: { last: 'yes' } },
          ]
          await live.publish('amqp10', topic, [...match, ...others])
          await bodies.until((seen) => seen.includes('last'), `the last message, filtered in the ${where}`)
          expect(bodies.items).toEqual([...match.map(({ body }) => body), 'last'])
          await subscription[Symbol.asyncDispose]()
        })
        await fc.assert(property, { seed: 7, numRuns: 25, endOnFailure: true })
        expect(client.connected).toBe(true)
      })
    })
  },
  ['artemis', 'classic'],
)

const listOf = (bytes) =>
  `k IN ('0', ${Array.from({ length: bytes / 100 }, (_, index) => `'${`${index}`.padEnd(96, 'x')}'`).join(', ')})`

describePairs(
  ({ broker, protocol }) => {
    test.for([60_000, 64_000, 66_000, 130_000, 132_000, 1_100_000])(
      'a selector of %i bytes never costs the connection',
      async (bytes) => {
        const live = useBroker(broker)
        const client = await wrapped(live, protocol)
        const [queue, own] = [
          await live.queue(),
          await (broker === 'rabbitmq' ? live.queue({ type: 'stream' }) : live.topic()),
        ]
        const options = { selector: listOf(bytes), logger: quiet }

        // On a queue it is pushed whole or refused by us. Where the client may filter, it always works.
        const onQueue = await client.subscribe(queue, options).catch((error) => {
          expect(error.code).toBe('SUBSCRIPTION_CANNOT_KEEP')
        })
        const onOwn = await client.subscribe(own, options)
        for (const [destination, taking] of [
          [queue, onQueue],
          [own, onOwn],
        ]) {
          if (!taking) continue
          await live.publish(
            protocol,
            destination,
            numbered(3, (number) => 2 - number),
          )
          expect(await taking.bodies.count(1)).toEqual(['2'])
        }
      },
    )
  },
  pairs.filter(({ broker, protocol }) => broker !== 'rabbitmq' || protocol === 'amqp10'),
)
