import { test } from 'vitest'
import { rabbitPaths } from './support/paths.ts'
import { describePaths, useTrial } from './support/suites.ts'

const kinds = ['0', '1', '2']

describePaths((path) => {
  test('three processes with disjoint selectors lose nothing to three kills', async (context) => {
    const trial = await useTrial(context, path, { kindOf: (number) => `${number % 3}` })
    const handled = [0, 0, 0]
    const spawn = (kind) => trial.spawn(kind, (report) => report.handled && handled[kind]++)
    const children = kinds.map(spawn)
    await trial.until('three subscriptions', () => trial.plans === 3)
    for (const kind of kinds) {
      const before = handled[kind]
      const sending = trial.send(1000)
      await trial.until('a consumer to be at work', () => handled[kind] > before)
      await children[kind].kill()
      children[kind] = spawn(kind)
      await sending
    }
    await trial.catchUp()
    context.expect(await Promise.all(children.map((child) => child.close()))).toEqual([0, 0, 0])
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    context.expect(trial.failures).toEqual([])
  })
}, rabbitPaths)

describePaths(
  (path) => {
    test('300 held messages survive 25 kills, though the delivery limit is 20', async (context) => {
      const trial = await useTrial(context, path, { kindOf: (number) => (number < 300 ? '1' : '0') })
      await trial.send(300)
      for (let kills = 0; kills < 25; kills++) {
        let held = 0
        const child = trial.spawn('0', (report) => {
          held = report.held ?? held
        })
        // A consumer that has given everything back reads the queue again for a new message.
        await trial.replanned(() => {})
        await trial.until('300 to be held', () => held >= 300 || void trial.send(1))
        await child.kill()
      }
      context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
    })

    test('a message that brings its consumer down every time takes no other with it', async (context) => {
      const trial = await useTrial(context, path, { kindOf: (number) => (number === 10 ? '0' : '1') })
      await trial.send(100)
      let crashes = 0
      // To the broker, this is a process that dies in its handler.
      const handle = () => {
        crashes++
        trial.proxy.cut()
      }
      trial.consume('0', { handle })
      await trial.until('the delivery limit to drop it', () => crashes > 20)
      context.expect(await trial.verdict()).toMatchObject({ lost: [10] })
    })
  },
  rabbitPaths.filter(({ source }) => source === 'quorum'),
)

describePaths((path) => {
  test('a killed process is made up for by the next, which exits by itself after a cut and a close', async (context) => {
    const trial = await useTrial(context, path)
    const rejections = new Set()
    const first = trial.spawn('0', ({ rejection }) => rejection && rejections.add(rejection), { rejects: ['3'] })
    await trial.replanned(() => {})
    trial.load()
    await trial.progress(30)
    await first.kill()
    context.expect([...rejections]).toEqual(['Error: The handler of 3 rejected'])

    rejections.clear()
    const second = trial.spawn('0', ({ rejection }) => rejection && rejections.add(rejection))
    await trial.progress(30)
    await trial.replanned(() => trial.proxy.cut())
    await trial.progress()
    await trial.catchUp()
    context.expect(await second.close()).toBe(0)
    context.expect([...rejections]).toEqual([])
    context.expect(await trial.verdict()).toMatchObject({ lost: [], wrong: [] })
  })
})
