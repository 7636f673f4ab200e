import fc from 'fast-check'
import { compile } from 'jms-selector'
import { withSelectors } from 'jms-selector/amqplib'
import { expect, onTestFinished, test } from 'vitest'
import { nameOf, publishRandom } from './differential/publish.ts'
import * as random from './differential/random.ts'
import { describeBroker, spell, uniqueName, useBroker } from './support/index.ts'

/** What a headers exchange routes for each selector, out of what `send` publishes to it. */
async function routed(selectors, send) {
  const live = useBroker('rabbitmq')
  const channel = withSelectors(await live.channel())
  const exchange = uniqueName('headers')
  await channel.assertExchange(exchange, 'headers', { durable: false })
  onTestFinished(() => channel.deleteExchange(exchange))
  const queues = []
  for (const selector of selectors) {
    const { queue } = await channel.assertQueue('', { exclusive: true })
    await channel.bindSelector(queue, exchange, selector)
    queues.push(queue)
  }

  const destination = spell('rabbitmq', 'topic', 'key')
  destination.amqp091.exchange = exchange
  destination.stomp.destination = `/exchange/${exchange}/key`
  destination.jms = destination.amqp10.target.address = `/exchanges/${exchange}/key`
  await send(live, destination)

  async function take(queue) {
    const message = await channel.get(queue, { noAck: true })
    return message ? [nameOf(message), ...(await take(queue))] : []
  }
  return Promise.all(queues.map(take))
}

const publishing = (by, messages) => (live, destination) =>
  live.publish(
    by,
    destination,
    Object.entries(messages).map(([body, properties]) => ({ body, properties })),
  )

describeBroker('rabbitmq', () => {
  test.each(['amqp091', 'amqp10'])('equalities, IN, AND and OR are routed exactly, from %s', async (by) => {
    const messages = {
      a: { zone: 'eu', vip: true },
      b: { zone: 'us', vip: false },
      c: { zone: 'asia', kind: 'k' },
      bare: undefined,
    }
    const selectors = [
      "zone = 'eu'",
      "zone IN ('eu', 'us') AND vip = FALSE",
      "vip OR kind = 'k'",
      "zone = 'eu' AND zone = 'us'",
      '',
    ]
    expect(await routed(selectors, publishing(by, messages))).toEqual([
      ['a'],
      ['b'],
      ['a', 'c'],
      [],
      ['a', 'b', 'c', 'bare'],
    ])
  })

  test('NOT IN routes every message that has the header, and IS NULL one with no header table', async () => {
    const messages = { eu: { zone: 'eu' }, asia: { zone: 'asia' }, bare: undefined }
    expect(await routed(["zone NOT IN ('eu', 'us')", 'zone IS NULL'], publishing('amqp10', messages))).toEqual([
      ['eu', 'asia'],
      ['eu', 'asia', 'bare'],
    ])
  })

  test.each(['amqp091', 'amqp10'])('an x- name is matched, and a number of any type, from %s', async (by) => {
    const types = ['byte', 'short', 'int', 'long', 'float', 'double']
    const ones = Object.fromEntries(types.map((type) => [type, { 'x-tier': { type, value: 1 } }]))
    const big = 2n ** 53n + 1n
    const others = {
      two: { 'x-tier': 2 },
      text: { 'x-tier': '1' },
      zero: { n: { type: 'double', value: -0 } },
      big: { n: big },
      near: { n: big - 1n },
    }
    const selectors = ['"x-tier" = 1', compile('"x-tier" = 1', { convertStrings: true }), 'n = 0', `n = ${big}`]
    expect(await routed(selectors, publishing(by, { ...ones, ...others }))).toEqual([
      types,
      [...types, 'two', 'text'],
      ['zero'],
      ['zero', 'big', 'near'],
    ])
  })

  test('no random selector misses a match, from any producer', async () => {
    const selectors = fc
      .sample(random.selector, { seed: 1, numRuns: 150 })
      .map(({ text, ...options }) => compile(text, options))
    let messages = []
    const results = await routed(selectors, async (live, destination) => {
      messages = await publishRandom(live, destination, 'amqp091', 1)
    })
    const missed = selectors.flatMap((selector, at) =>
      messages
        .filter(({ stored, sent }) => selector.matches(stored) && !results[at].includes(sent.body))
        .map(({ sent }) => [selector.text, sent]),
    )
    expect(missed).toEqual([])
    expect(results.flat().length).toBeLessThan(0.9 * selectors.length * messages.length)
  })
})
