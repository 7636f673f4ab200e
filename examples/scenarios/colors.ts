import assert from 'node:assert/strict'
import type { Destination } from '../clients/messaging.ts'
import type { Scenario, Stage } from '../stage.ts'

const bodies = ['blue1', 'green1', 'green2', 'red1', 'red2']
const messages = bodies.map((body) => ({ body, properties: { color: body.slice(0, -1) } }))

const consumersOf = async (stage: Stage, destination: Destination) => ({
  red: await stage.consumer('red', destination, "color='red'"),
  green: await stage.consumer('green', destination, "color='green'"),
  any: await stage.consumer('any', destination),
})

export const colorsOnQueue: Scenario = {
  title: 'Colors on a queue: each message goes to exactly one consumer',
  async run(stage) {
    const queue = stage.queue('colors')
    const { red, green, any } = await consumersOf(stage, queue)

    await stage.send(queue, messages)
    await stage.stopAfter(messages.length)

    // Where two consumers would both take a message, the broker chooses.
    assert.deepEqual([...red.got, ...green.got, ...any.got].sort(), bodies)
    for (const body of red.got) assert.match(body, /^red/)
    for (const body of green.got) assert.match(body, /^green/)
    assert.deepEqual(await stage.leftIn(queue), [])
  },
}

export const colorsOnTopic: Scenario = {
  title: 'Colors on a topic: each message goes to every consumer that matches',
  async run(stage) {
    const topic = stage.topic('colors')
    const { red, green, any } = await consumersOf(stage, topic)

    await stage.send(topic, messages)
    await stage.stopAfter(9)

    assert.deepEqual(red.got, ['red1', 'red2'])
    assert.deepEqual(green.got, ['green1', 'green2'])
    assert.deepEqual(any.got, bodies)
  },
}
