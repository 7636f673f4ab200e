import { withSelectors } from 'jms-selector/rhea'
import { test } from 'vitest'
import { bodyOf, closeRhea, connectRhea } from '../support/index.ts'
import { paths, rabbitPaths, titleOf } from './support/paths.ts'
import { seeded } from './support/random.ts'
import { describePaths, useTrial } from './support/suites.ts'

async function underLoad(context, path) {
  const trial = await useTrial(context, path)
  const state = { hasAcknowledged: false }
  const handle = ({ ack }) => {
    ack()
    state.hasAcknowledged = true
  }
  await trial.replanned(() => Object.assign(state, { consumer: trial.consume('0', { handle }) }))
  trial.load()
  await trial.progress()
  return { trial, state }
}

describePaths((path) => {
  test('filtering resumes after cuts in a delivery, in an acknowledgement and in subscribing again', async (context) => {
    const { trial, state } = await underLoad(context, path)
    const { proxy } = trial
    const random = seeded(titleOf(path))

    await trial.replanned(() => proxy.cutAt(({ from }) => from === 'broker'))
    await trial.progress()

    state.hasAcknowledged = false
    await trial.replanned(() => proxy.cutAt(({ from }) => from === 'client' && state.hasAcknowledged))
    await trial.progress()

    proxy.cut()
    for (let cuts = 0; cuts < 3; cuts++) {
      let chunks = 4 + random(12)
      await proxy.cutAt(() => chunks-- === 0)
    }
    await trial.replanned(() => {})
    await trial.progress()

    await trial.catchUp()
    context.expect(trial.plan?.where).toBe(path.where)
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
  })
})

describePaths((path) => {
  test('a subscription comes about although the connection is cut at each step of subscribing', async (context) => {
    const trial = await useTrial(context, path)
    await trial.establish()
    await trial.send(30)
    const { plans } = trial
    let chunks = Infinity
    let step = 0
    let own: number | undefined
    trial.proxy.watch = ({ connection }) => {
      // Chunks are counted from the start of the user's own connection, and one more passes each time.
      if (connection !== own && connection === trial.proxy.connections[0]) [own, chunks] = [connection, step++]
      return trial.plans === plans && chunks-- === 0 ? () => true : undefined
    }
    await trial.replanned(() => trial.consume())
    await trial.catchUp()
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    context.expect(trial.failures).toEqual([])
  })
})

describePaths((path) => {
  test('a cut in the middle of a lap loses none of what was held', async (context) => {
    const trial = await useTrial(context, path)
    await trial.send(3000)
    const consumer = trial.consume()
    for (const held of [100, 300, 600]) {
      await trial.proxy.cutAt(() => consumer.counters()?.held >= held)
      await trial.replanned(() => {})
    }
    await trial.catchUp()
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
  })

  test('a close that a cut interrupts, early or late, still ends and loses nothing', async (context) => {
    const trial = await useTrial(context, path)
    await trial.send(150)
    for (let moment = 0, isCut = true; isCut; moment += 1 + (moment >> 2)) {
      await trial.send(3)
      const consumer = trial.consume()
      await trial.until('messages to be held', () => consumer.counters()?.held > 0)
      let chunks = moment
      let isClosed = false
      isCut = false
      void trial.proxy.cutAt(() => chunks-- === 0).then(() => (isCut = true))
      // amqplib's own close rejects when the connection ends first.
      void consumer
        .close()
        .catch(() => {})
        .then(() => (isClosed = true))
      await trial.until(`the close at moment ${moment}`, () => isClosed && trial.proxy.connections.length === 0)
      trial.proxy.watch = undefined
    }
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
  })
}, rabbitPaths)

describePaths(
  (path) => {
    test.for([
      ['while it delivers', ({ from }) => from === 'broker'],
      ['while it acknowledges', ({ from }) => from === 'client'],
    ])('a cut of the second connection alone, %s, goes unnoticed', async ([, isTime], context) => {
      const { trial } = await underLoad(context, path)
      const [own] = trial.proxy.connections
      const isSecond = (connection) => connection !== own
      await trial.proxy.cutAt((chunk) => isSecond(chunk.connection) && isTime(chunk), isSecond)
      await trial.progress(50)
      await trial.catchUp()
      context.expect(trial).toMatchObject({ plans: 1, failures: [] })
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    })

    test('a second connection that is cut at each step of opening is opened again', async (context) => {
      const { trial } = await underLoad(context, path)
      const [own] = trial.proxy.connections
      const isSecond = (connection) => connection !== own
      trial.proxy.cut(isSecond)
      for (let step = 0; step < 6; step++) {
        let chunks = step
        let isCut = false
        void trial.proxy
          .cutAt(({ connection }) => isSecond(connection) && chunks-- === 0, isSecond)
          .then(() => {
            isCut = true
          })
        await trial.until(`a second connection, to cut at step ${step}`, () => isCut || trial.failures.length > 0)
        context.expect(trial.failures).toEqual([])
      }
      await trial.progress(50)
      await trial.catchUp()
      context.expect(trial).toMatchObject({ plans: 1, failures: [] })
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    })
  },
  rabbitPaths.filter(({ protocol }) => protocol === 'stomp'),
)

describePaths((path) => {
  test('filtering resumes once heartbeats show that the network has gone silent', async (context) => {
    const trial = await useTrial(context, path)
    await trial.replanned(() => trial.consume('0', {}, { isImpatient: true }))
    trial.load()
    await trial.progress()
    const silenced = trial.proxy.connections
    await trial.replanned(() => trial.proxy.silence())
    // The broker takes back what those connections hold once it has given up on them too.
    trial.proxy.cut((connection) => silenced.includes(connection))
    await trial.catchUp()
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    context.expect(trial.failures).toEqual([])
  })
}, rabbitPaths)

describePaths(
  (path) => {
    test('cuts lose none of the messages that are being forwarded', async (context) => {
      const trial = await useTrial(context, path)
      const target = await trial.live.queue()
      const { stomp, amqp10, name } = target
      const forward = { stomp: stomp.destination, amqp10: amqp10.target.address, amqp091: name }[path.protocol]
      await trial.replanned(() => trial.consume('0', {}, { pushdown: 'never', unmatched: { forward } }))
      trial.load()
      for (let chunks = 0; chunks < 5; chunks++) {
        await trial.progress()
        let left = chunks
        await trial.replanned(() => trial.proxy.cutAt(() => left-- === 0))
      }
      await trial.catchUp()
      context.expect(await trial.verdict(target)).toMatchObject({ lost: [], wrong: [] })
      context.expect(trial.failures).toEqual([])
    })
  },
  // RabbitMQ's STOMP cannot make a faithful copy.
  paths.filter(
    ({ broker, protocol, source }) => source !== 'durable' && !(broker === 'rabbitmq' && protocol === 'stomp'),
  ),
)

describePaths(
  (path) => {
    test('receivers that share a consumer all go on after a reconnect', async (context) => {
      const trial = await useTrial(context, path)
      const connection = withSelectors(await connectRhea(trial.proxy.details, { reconnect: 50 }))
      for (const kind of ['0', '1']) {
        const { source } = trial.destination.amqp10
        const receiver = connection.open_receiver({ source, selector: `k = '${kind}'` })
        receiver.on('message', ({ message }) => trial.audit.see(bodyOf(message), kind))
      }
      for (let round = 0; round < 3; round++) {
        trial.proxy.cut()
        await trial.send(60)
        await trial.until('both kinds', () => trial.audit.owed('0', '1') === 0)
      }
      await closeRhea(connection)
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    })
  },
  rabbitPaths.filter(({ protocol }) => protocol === 'amqp10'),
)
