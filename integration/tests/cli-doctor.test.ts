import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { runCommand } from '../../src/cli/test-support/run-command.ts'
import { artemisAddresses, urlOf } from './support/command.ts'
import { collector, describeBroker, describePairs, spell, useBroker, useOwnBroker } from './support/index.ts'

/** What each broker gets wrong by itself. */
const AS_TYPED = {
  artemis: { "NOT color = 'red'": { verdict: 'wrong', missed: ["color = 'blue'"] } },
  classic: { 'buyerId = sellerId': { verdict: 'wrong', extra: ['a message without it'] } },
  rabbitmq: { "color = 'red'": { verdict: 'ignored' } },
}

describePairs(({ broker, protocol }) => {
  test('finds what goes wrong as typed, and everything right through the library', async () => {
    const live = useBroker(broker)
    const { code, stdout, stderr } = await runCommand(['doctor', '--json', ...urlOf(live, protocol)])
    expect(stderr).toBe('')
    const { version, cases } = JSON.parse(stdout)
    expect(cases.filter(({ library }) => library.verdict !== 'right')).toEqual([])
    expect(Object.fromEntries(cases.map(({ selector, asTyped }) => [selector, asTyped]))).toMatchObject(
      AS_TYPED[broker],
    )
    expect([code, version]).toEqual([0, live.details.version])
  })
})

/** Passes STOMP on to the broker, and shows `watch` what the client sends. */
async function proxied(live, watch) {
  const { hostname, port } = new URL(live.details.stompTcpUrl)
  const proxy = createServer((client) => {
    const upstream = connect(port, hostname).on('error', () => {})
    client.on('error', () => {}).on('data', (data) => watch(`${data}`, client))
    client.pipe(upstream).pipe(client)
  }).listen(0, '127.0.0.1')
  onTestFinished(() => void proxy.close())
  await once(proxy, 'listening')
  return `stomp://${live.details.username}:${live.details.password}@127.0.0.1:${proxy.address().port}`
}

describeBroker('artemis', () => {
  test('leaves no address behind: at the end, after a failure, or after Ctrl-C', async () => {
    const live = await useOwnBroker('artemis')
    const made = async () => (await artemisAddresses(live)).filter((name) => !before.includes(name))
    const before = await artemisAddresses(live)

    const { stdout } = await runCommand(['doctor', ...urlOf(live, 'stomp')])
    expect(stdout).toMatch(/^JMSPriority > 5 +misses 1 +right, in the broker$/m)
    expect(await made()).toEqual([])

    const hangingUp = await proxied(live, (sent, client) => sent.includes('coupon') && client.end())
    expect((await runCommand(['doctor', hangingUp])).code).toBe(4)
    expect(await made()).toEqual([])

    for (const protocol of ['stomp', 'amqp10']) {
      const child = spawn(process.execPath, ['--import=tsx', 'src/cli/main.ts', 'doctor', ...urlOf(live, protocol)])
      const exited = once(child, 'exit')
      await expect.poll(async () => (await made()).length, { timeout: 30_000 }).toBeGreaterThan(2)
      child.kill('SIGINT')
      expect(await exited).toEqual([130, null])
      await expect.poll(made).toEqual([])
    }
  })
})

describeBroker('rabbitmq', () => {
  test('the queues that it names are gone with their connections', async () => {
    const live = useBroker('rabbitmq')
    let sent = ''
    const url = await proxied(live, (data, client) => {
      sent += data
      if (data.includes('coupon')) client.end()
    })
    expect((await runCommand(['doctor', url])).code).toBe(4)
    const queues = new Set(sent.match(/(?<=queue\/)jms-selector-[\w-]{36}/g))
    expect(queues.size).toBeGreaterThan(4)
    const connection = await live.amqplib()
    const refusalOf = async (queue) => {
      const channel = (await connection.createChannel()).on('error', () => {})
      return channel.checkQueue(queue).catch(({ code }) => code)
    }
    for (const queue of queues) await expect.poll(() => refusalOf(queue)).toBe(404)
  })
})

describeBroker('classic', () => {
  test('makes no lasting queue', async () => {
    const live = await useOwnBroker('classic')
    const created = collector()
    await live.queue()
    await live.consume('amqp10', spell('classic', 'topic', 'ActiveMQ.Advisory.Queue'), created.add)
    await created.count(1)
    const runs = ['stomp', 'amqp10'].map((protocol) => runCommand(['doctor', ...urlOf(live, protocol)]))
    expect(await Promise.all(runs)).toMatchObject([{ code: 0 }, { code: 0 }])
    expect(created.items).toHaveLength(1)
  })
})
