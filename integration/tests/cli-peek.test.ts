import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { jsonLines, runCommand, startCommand } from '../../src/cli/test-support/run-command.ts'
import { artemisAddresses, urlOf } from './support/command.ts'
import {
  bodyOf,
  collector,
  describeBroker,
  describePairs,
  LiveBroker,
  pairs,
  spell,
  useBroker,
  useOwnBroker,
} from './support/index.ts'
import { sendByRhea } from './support/producers.ts'
import { bodiesOf, numbered } from './support/wrapped.ts'

const overAmqp = pairs.filter(({ protocol }) => protocol !== 'stomp')
const overStomp = pairs.filter(({ protocol }) => protocol === 'stomp')
const onRabbit = overAmqp.filter(({ broker }) => broker === 'rabbitmq')

const peekArgs = (live, protocol, ...rest) => ['peek', '--json', ...urlOf(live, protocol), ...rest]
const peek = (...args) => runCommand(peekArgs(...args))
const bodies = ({ stdout }) => jsonLines(stdout).map(({ body }) => body)
const isSeven = (kind) => kind === '7'

async function filled(live, count, options) {
  const queue = await live.queue(options)
  const messages = numbered(count, (number) => number % 10)
  await live.publish('amqp10', queue, messages)
  return { queue, messages }
}

describePairs(({ broker, protocol }) => {
  test('shows the matches of a long queue, ends by itself, and leaves the queue whole and in order', async () => {
    const live = useBroker(broker)
    const { queue, messages } = await filled(live, 2600)
    const last = { body: 'last', headers: { JMSDeliveryMode: 'PERSISTENT' }, properties: { id: 2n ** 53n + 1n } }
    await live.publish('amqp10', queue, [last])

    const needle = await peek(live, protocol, queue.name, 'id = 9007199254740993')
    expect(bodies(needle)).toEqual(['last'])
    expect((await runCommand(['match', 'id = 9007199254740993'], { input: needle.stdout })).code).toBe(0)
    const all = await peek(live, protocol, `/queue/${queue.name}`, "k = '7'", '--limit=0')
    expect([all.code, bodies(all)]).toEqual([0, bodiesOf(messages, isSeven)])
    expect(bodies(await peek(live, protocol, queue.name, "k = '7'", '--limit=2'))).toEqual(['7', '17'])
    expect(await live.drain(queue)).toEqual([...bodiesOf(messages), 'last'])
  })

  test('explains a miss, and escapes what could steer the terminal', async () => {
    const live = useBroker(broker)
    const queue = await live.queue()
    await live.publish('amqp10', queue, [{ body: '\x1b[2J\nmatch 1', properties: { cost: '12', note: '\x9b\x07' } }])
    const { code, stdout } = await runCommand(['peek', '--explain', ...urlOf(live, protocol), queue.name, 'cost > 10'])
    expect(code).toBe(1)
    expect(stdout).toContain("cost is the text '12', not a number")
    expect(stdout).toContain('\\u001b[2J\\nmatch 1')
    expect(stdout).toContain("note = '\\u009b\\u0007'")
  })

  test('says so when time runs out before the end', async () => {
    const live = useBroker(broker)
    const { queue, messages } = await filled(live, 1500)
    const { code, stderr } = await peek(live, protocol, queue.name, 'absent = 1', '--explain', '-n0', '--timeout=0.001')
    expect([code, stderr]).toEqual([6, expect.stringContaining('not read to its end')])
    expect(await live.drain(queue)).toEqual(bodiesOf(messages))
  })
}, overAmqp)

describePairs(({ broker, protocol }) => {
  test('listens to a topic, and takes nothing from its other subscribers', async () => {
    const live = useBroker(broker)
    const topic = await live.topic()
    const other = collector()
    await live.consume(protocol, topic, other.add)
    const peeking = startCommand(peekArgs(live, protocol, '--topic', topic.name, "k = '7'", '--limit=2'))
    await peeking.printed('listening')
    await live.publish(
      protocol,
      topic,
      numbered(20, (number) => number % 10),
    )
    const result = await peeking.finished
    expect([result.code, bodies(result)]).toEqual([0, ['7', '17']])
    await other.count(20)
    expect((await peek(live, protocol, `/topic/${topic.name}`, 'TRUE', '--timeout=0.05')).code).toBe(1)
  })

  test('a refused login gets one line, and the password may come from the environment', async () => {
    const live = useBroker(broker)
    const topic = await live.topic()
    const args = ['peek', ...urlOf(live, protocol, ''), `/topic/${topic.name}`, 'TRUE', '--timeout=0.05']
    const withPassword = (JMS_SELECTOR_PASSWORD) => runCommand(args, { env: { JMS_SELECTOR_PASSWORD } })
    expect(await withPassword('hunter2')).toEqual({
      code: 4,
      stdout: '',
      stderr: expect.stringMatching(/^error: \w+:\/\/[\d.:]+ refused the login of \w+\n$/),
    })
    expect((await withPassword(live.details.password)).code).toBe(1)
  })
})

describePairs(({ broker }) => {
  test('refuses a queue, and takes nothing from one that is called a topic', async () => {
    const live = useBroker(broker)
    const { queue, messages } = await filled(live, 3)
    expect(await peek(live, 'stomp', queue.stomp.destination, 'TRUE')).toMatchObject({ code: 5, stdout: '' })
    const asTopic = await peek(live, 'stomp', '--topic', queue.name, 'TRUE', '--timeout=0.2')
    expect(asTopic).toMatchObject({ code: broker === 'artemis' ? 5 : 1, stdout: '' })
    expect(await live.drain(queue)).toEqual(bodiesOf(messages))
  })
}, overStomp)

describePairs(({ protocol }) => {
  test('reads a stream from its start', async () => {
    const live = useBroker('rabbitmq')
    const { queue, messages } = await filled(live, 1200, { type: 'stream' })
    expect(bodies(await peek(live, protocol, queue.name, "k = '7'", '-n0'))).toEqual(bodiesOf(messages, isSeven))
  })

  test('refuses a quorum queue without spending a delivery', async () => {
    const live = useBroker('rabbitmq')
    const { queue, messages } = await filled(live, 3, { type: 'quorum', arguments: { 'x-delivery-limit': 0 } })
    const { code, stderr } = await peek(live, protocol, queue.name, 'TRUE')
    expect([code, stderr]).toEqual([5, expect.stringContaining('delivery limit')])
    expect(await live.drain(queue)).toEqual(bodiesOf(messages))
  })

  test('an auto-delete queue survives', async () => {
    const live = useBroker('rabbitmq')
    const channel = await live.channel()
    const { queue } = await channel.assertQueue('', { autoDelete: true })
    await live.publish('amqp091', spell('rabbitmq', 'queue', queue), numbered(2, String))
    const { code, stderr } = await peek(live, protocol, queue, 'TRUE')
    expect([code, stderr]).toEqual(
      protocol === 'amqp10' ? [5, expect.stringContaining('deleted')] : [0, expect.stringContaining('redelivered')],
    )
    expect((await channel.get(queue)).fields).toMatchObject({ messageCount: 1, redelivered: protocol !== 'amqp10' })
    await channel.deleteQueue(queue)
  })

  test('holds nothing back from a consumer unless allowed to', async () => {
    const live = useBroker('rabbitmq')
    const { queue } = await filled(live, 3)
    const channel = await live.channel()
    const taken = collector()
    await channel.prefetch(1)
    await channel.consume(queue.name, taken.add)
    await taken.count(1)
    expect((await peek(live, protocol, queue.name, 'TRUE')).code).toBe(5)
    expect(bodies(await peek(live, protocol, queue.name, 'TRUE', '--allow-reordering'))).toEqual(['1', '2'])
  })

  test('creates no queue, and binds to no exchange', async () => {
    const live = useBroker('rabbitmq')
    const name = `absent-${crypto.randomUUID()}`
    const stderr = `error: the broker has no "${name}"\n`
    for (const _ of ['once', 'again'])
      expect(await peek(live, protocol, name, 'TRUE')).toMatchObject({ code: 4, stderr })
    expect((await peek(live, protocol, '/exchange/amq.direct/key', 'TRUE')).code).toBe(5)
  })

  test('killed while it holds messages, it loses none', async () => {
    const live = useBroker('rabbitmq')
    const { queue, messages } = await filled(live, 3000)
    const args = ['--import=tsx', 'src/cli/main.ts', ...peekArgs(live, protocol, queue.name, 'TRUE', '-n0')]
    const child = spawn(process.execPath, args)
    // Nobody reads its output, so it stalls in the middle.
    await once(child.stdout, 'readable')
    child.kill('SIGKILL')
    await once(child, 'exit')
    const channel = await live.channel()
    await expect.poll(async () => (await channel.checkQueue(queue.name)).messageCount).toBe(messages.length)
    expect(await live.drain(queue)).toEqual(bodiesOf(messages))
  })
}, onRabbit)

describeBroker('artemis', () => {
  async function queueWith(live, settings) {
    const { name } = await live.topic()
    const queue = spell('artemis', 'queue', `${name}::${name}.orders`)
    const manage = async (_AMQ_OperationName, more) => {
      const application_properties = { _AMQ_ResourceName: 'broker', _AMQ_OperationName }
      const body = JSON.stringify([JSON.stringify({ name: `${name}.orders`, address: name, ...more })])
      await sendByRhea(await live.rhea(), { address: 'activemq.management' }, [{ application_properties, body }])
    }
    await manage('createQueue', { 'routing-type': 'ANYCAST', ...settings.atFirst })
    await live.publish('amqp10', queue, numbered(2, String))
    if (settings.later) await manage('updateQueue', settings.later)
    return queue
  }

  test('refuses a queue that a departing browser would empty', async () => {
    const live = useBroker('artemis')
    const queue = await queueWith(live, { later: { 'purge-on-no-consumers': true } })
    expect((await peek(live, 'amqp10', queue.name, 'TRUE')).code).toBe(5)
    const left = collector()
    await live.consume('amqp10', queue, left.add)
    expect((await left.count(2)).map(bodyOf)).toEqual(['0', '1'])
  })

  test('refuses a queue whose settings the user may not ask for, unless told to go on', async () => {
    // Its queues go with the broker, since deleting them would take the permission.
    const live = new LiveBroker((await useOwnBroker('artemis')).details)
    onTestFinished(() => live.disconnect())
    const purging = await queueWith(live, { later: { 'purge-on-no-consumers': true } })
    const plain = await queueWith(live, {})
    const application_properties = { _AMQ_ResourceName: 'broker', _AMQ_OperationName: 'addSecuritySettings' }
    // Of its ten permissions, the seventh is manage.
    const roles = Array.from({ length: 10 }, (_, at) => (at === 6 ? '' : 'amq'))
    const body = JSON.stringify(['activemq.management', ...roles])
    await sendByRhea(await live.rhea(), { address: 'activemq.management' }, [{ application_properties, body }])

    const refused = await peek(live, 'amqp10', purging.name, 'TRUE')
    expect([refused.code, refused.stderr]).toEqual([5, expect.stringContaining('--allow-unchecked')])
    const left = collector()
    await live.consume('amqp10', purging, left.add)
    expect((await left.count(2)).map(bodyOf)).toEqual(['0', '1'])
    expect(bodies(await peek(live, 'amqp10', plain.name, 'TRUE', '--allow-unchecked'))).toEqual(['0', '1'])
  })

  test('an auto-delete queue survives', async () => {
    const live = useBroker('artemis')
    const queue = await queueWith(live, { atFirst: { 'auto-delete': true, 'auto-delete-message-count': -1 } })
    for (const _ of ['once', 'again'])
      expect(bodies(await peek(live, 'amqp10', queue.name, 'TRUE'))).toEqual(['0', '1'])
  })

  test.each(['amqp10', 'stomp'])('creates no address over %s', async (protocol) => {
    const live = useBroker('artemis')
    const name = `absent-${crypto.randomUUID()}`
    for (const flags of [[], ['--topic']]) expect((await peek(live, protocol, name, 'TRUE', ...flags)).code).toBe(4)
    expect(await artemisAddresses(live)).not.toContain(name)
  })
})

describeBroker('classic', () => {
  test('creates no queue', async () => {
    const live = await useOwnBroker('classic')
    const created = collector()
    await live.consume('amqp10', spell('classic', 'topic', 'ActiveMQ.Advisory.Queue'), created.add)
    expect(await peek(live, 'amqp10', 'absent', 'TRUE')).toMatchObject({ code: 1 })
    // Creating a queue, as this does, is announced once.
    await live.queue()
    await created.count(1)
    expect(await peek(live, 'amqp10', 'absent', 'TRUE')).toMatchObject({ code: 1 })
    expect(created.items).toHaveLength(1)
  })

  test('does not take a full browse page for the whole queue', async () => {
    const live = useBroker('classic')
    const { queue } = await filled(live, 400)
    const { code, stderr } = await peek(live, 'amqp10', queue.name, 'absent = 1')
    expect([code, stderr]).toEqual([6, expect.stringContaining('maxBrowsePageSize')])
    await live.drain(queue)
  })

  test('refuses a list that would slip a queue in among topics', async () => {
    expect((await peek(useBroker('classic'), 'stomp', '/topic/a,/queue/b', 'TRUE')).code).toBe(5)
  })
})
