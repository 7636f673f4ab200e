import { once } from 'node:events'
import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { execa } from 'execa'
import { brokerNames, startBroker } from 'jms-selector/testing'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import {
  connectRhea,
  describeBroker,
  describeBrokers,
  LiveBroker,
  protocolsOf,
  sharedBroker,
  useBroker,
  useOwnBroker,
} from './support/index.ts'
import { startConfigured } from './support/start-brokers.ts'

const portsOf = (broker) =>
  [broker.stompUrl, broker.stompTcpUrl, broker.amqpUrl, broker.jmsUrl].filter(Boolean).map((url) => new URL(url).port)

async function accepts(port, host = '127.0.0.1') {
  const socket = connect({ host, port })
  try {
    await once(socket, 'connect')
    return true
  } catch {
    return false
  } finally {
    socket.destroy()
  }
}

const openPorts = async (broker, host) => {
  const open = await Promise.all(portsOf(broker).map((port) => accepts(port, host)))
  return portsOf(broker).filter((_, index) => open[index])
}

async function processes() {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat='], { lines: true })
  return stdout
    .filter((line) => !line.includes('Z'))
    .map((line) => line.match(/\d+/g).map(Number))
    .map(([id, parent, group]) => ({ id, parent, group }))
}

async function scratchDirectory() {
  const directory = await mkdtemp(join(tmpdir(), 'launcher-test-'))
  onTestFinished(() => rm(directory, { recursive: true, force: true }))
  return directory
}

afterEach(() => vi.unstubAllEnvs())

describeBrokers((name) => {
  test('reports the version that the broker gives its clients', async () => {
    const connection = await useBroker(name).rhea()
    expect(sharedBroker(name).version).toBe(connection.properties.version)
  })

  test('refuses a wrong password in every protocol', async () => {
    const right = sharedBroker(name)
    await using wrong = new LiveBroker({
      ...right,
      password: 'wrong',
      amqpUrl: right.amqpUrl.replace(right.password, 'wrong'),
    })
    await expect(wrong.stomp()).rejects.toThrow(/STOMP ERROR/)
    await expect(connectRhea(wrong.details)).rejects.toThrow(/authenticate/)
    if (protocolsOf[name].includes('amqp091')) await expect(wrong.amqplib()).rejects.toThrow(/ACCESS.REFUSED/)
  })

  // On Linux all of 127/8 is this machine, so a listener on every interface would answer at 127.0.0.2 as well.
  test.runIf(process.platform === 'linux')('listens on 127.0.0.1 only', async () => {
    const broker = sharedBroker(name)
    expect(await openPorts(broker)).toEqual(portsOf(broker))
    expect(await openPorts(broker, '127.0.0.2')).toEqual([])
  })

  test.runIf(process.env.JMS_SELECTOR_RUNTIME === 'container')('is served by a container', async () => {
    const broker = sharedBroker(name)
    const { stdout } = await execa('docker', ['port', broker.containerId])
    for (const url of [broker.stompTcpUrl, broker.amqpUrl]) expect(stdout).toContain(`-> ${new URL(url).host}`)
  })

  test('restart drops connections and keeps ports and persistent messages; stop frees the ports', async () => {
    await using broker = await startConfigured(name)
    const live = new LiveBroker(broker)
    const queue = await live.queue()
    await live.publish('stomp', queue, [{ body: 'kept', headers: { JMSDeliveryMode: 'PERSISTENT' } }])
    const client = await live.stomp()

    await broker.restart()

    expect(client.connected).toBe(false)
    await live.publish('stomp', queue, [{ body: 'later', headers: { JMSDeliveryMode: 'PERSISTENT' } }])
    expect(await live.drain(queue)).toEqual(['kept', 'later'])

    await live.close()
    await Promise.all([broker.stop(), broker.stop()])
    expect(await openPorts(broker)).toEqual([])
    await expect(broker.restart()).rejects.toThrow(/was stopped/)
  })
})

// One of each kind of process tree: a JVM, and Erlang with its shell and port mapper.
for (const [name, ending] of [
  ['artemis', 'runs out of work'],
  ['rabbitmq', 'is killed'],
]) {
  describeBroker(name, () => {
    test(`as a local process, it and its data are gone when its starter ${ending}`, async ({ skip }) => {
      skip(sharedBroker(name).runtime !== 'process', 'brokers run in containers here')
      const directory = await scratchDirectory()
      const script = `
        import { startBroker } from ${JSON.stringify(new URL('../launcher/index.ts', import.meta.url))}
        console.log(JSON.stringify(await startBroker('${name}', { runtime: 'process' })))
        process.stdin.resume()`
      const starter = execa(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script], {
        env: { TMPDIR: directory, TSX_DISABLE_CACHE: '1' },
        stderr: 'inherit',
        reject: false,
      })
      const broker = JSON.parse(await once(createInterface(starter.stdout), 'line'))
      const leaders = (await processes()).filter(({ id, parent, group }) => parent === starter.pid && id === group)
      const alive = async () => (await processes()).filter(({ group }) => leaders.some(({ id }) => id === group))
      const data = async () => (await readdir(directory)).filter((entry) => entry.startsWith('jms-selector-'))
      expect(await alive()).not.toEqual([])
      expect(await data()).toHaveLength(1)

      if (ending === 'is killed') starter.kill('SIGKILL')
      else starter.stdin.end()
      await starter

      await expect.poll(alive, { timeout: 20_000 }).toEqual([])
      expect(await data()).toEqual([])
      expect(await openPorts(broker)).toEqual([])
    })
  })
}

describe('on a machine without the tools', () => {
  test.for([
    ['artemis', /Artemis is not available.*a JDK, 17 or later, and Maven.*java was not found/s],
    ['classic', /Classic is not available.*a JDK, 17 or later, and Maven.*java was not found/s],
    ['rabbitmq', /RabbitMQ is not available.*needs micromamba.*micromamba was not found/s],
  ])('%s is refused with how to get it', async ([name, message]) => {
    const empty = await scratchDirectory()
    vi.stubEnv('PATH', empty).stubEnv('JAVA_HOME', '').stubEnv('JMS_SELECTOR_CACHE', empty)
    await expect(startBroker(name, { runtime: 'process', onProgress() {} })).rejects.toMatchObject({
      code: 'BROKER_UNAVAILABLE',
      broker: name,
      message: expect.stringMatching(message),
    })
    expect(await readdir(empty)).toEqual([])
  })
})

describe('a RabbitMQ on the PATH', () => {
  // Laid out as conda-forge does it: the PATH has a link to a wrapper that lies beside the real script.
  async function putOnPath(version) {
    const prefix = await scratchDirectory()
    const home = join(prefix, 'lib/rabbitmq')
    for (const directory of [`${prefix}/bin`, `${home}/sbin`, `${home}/plugins/rabbit-${version}`])
      await mkdir(directory, { recursive: true })
    for (const script of ['rabbitmq-server', 'wrapper']) {
      await writeFile(`${home}/sbin/${script}`, `#!/bin/sh\necho ${script} gave up\n`, { mode: 0o755 })
    }
    await symlink(`${home}/sbin/wrapper`, `${prefix}/bin/rabbitmq-server`)
    vi.stubEnv('PATH', `${prefix}/bin`).stubEnv('JMS_SELECTOR_CACHE', prefix)
  }
  const start = () => startBroker('rabbitmq', { runtime: 'process', onProgress() {} })

  test('is run by its own script, and a failure shows its log', async () => {
    await putOnPath('4.2.1')
    await expect(start()).rejects.toMatchObject({
      code: 'BROKER_FAILED',
      message: expect.stringMatching(/RabbitMQ did not start: it exited.*rabbitmq-server gave up/s),
    })
  })

  test('is passed over unless it is 4.2', async () => {
    await putOnPath('3.10.8')
    await expect(start()).rejects.toThrow(/no rabbitmq-server 4.2 is on the PATH/)
  })
})

describeBroker('rabbitmq', () => {
  test('definitions add a restricted user and a queue, and the stock user stays', async () => {
    const definitions = {
      users: [{ name: 'reader', password: 'reads', tags: [] }],
      permissions: [{ user: 'reader', vhost: '/', configure: '', write: '', read: '.*' }],
      queues: [{ name: 'orders', vhost: '/', durable: true, auto_delete: false, arguments: {} }],
    }
    const live = await useOwnBroker('rabbitmq', { definitions })
    await (await live.channel()).assertQueue('made-by-the-stock-user')
    const amqpUrl = live.details.amqpUrl.replace(/\/\/.*@/, '//reader:reads@')
    await using reader = new LiveBroker({ ...live.details, amqpUrl })
    const channel = (await reader.channel()).on('error', () => {})
    expect(await channel.get('orders')).toBe(false)
    await expect(channel.assertQueue('forbidden')).rejects.toThrow(/ACCESS_REFUSED/)
  })
})

test.for([
  ['artemis', { definitions: {} }, /Only RabbitMQ takes definitions/],
  ['kafka', {}, /Unknown broker "kafka": expected one of artemis, classic, rabbitmq/],
  ['artemis', { runtime: 'docker' }, /Unknown runtime "docker"/],
  ['artemis', { runtime: 'process', image: 'mine' }, /An image cannot run/],
])('startBroker(%j, %j) is refused', async ([name, options, message]) => {
  await expect(startBroker(name, options)).rejects.toThrow(message)
})

test('docker-compose.yml pins the images that startBroker runs', async () => {
  const compose = await readFile(new URL('../../docker-compose.yml', import.meta.url), 'utf8')
  const recipes = await Promise.all(
    brokerNames.map(async (name) => (await import(`../launcher/brokers/${name}.ts`))[name]),
  )
  expect(compose.match(/(?<=image: )\S+/g)).toEqual(recipes.map(({ image }) => image.name))
})
