import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import rhea from 'rhea'
import { expect, onTestFinished, test } from 'vitest'
import { runCommand } from '../test-support/run-command.ts'
import { toAddress } from './address.ts'
import { load } from './libraries.ts'

const host = { env: {}, cwd: process.cwd() }
const WAYS = ['ws', 'stomp', 'amqp', 'amqp --amqp=0-9-1']

async function listen(server) {
  const sockets = []
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})))
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy()
    server.close()
  })
  await once(server, 'listening')
  return server.address().port
}

test('reads a URL', () => {
  expect(toAddress('amqps://me:p%40ss%2F@[::1]/my%2Fhost', { connectTimeout: 1 }, host)).toMatchObject({
    protocol: 'amqp-1.0',
    host: '::1',
    port: 5671,
    isSecure: true,
    username: 'me',
    password: 'p@ss/',
    vhost: 'my/host',
    shown: 'amqps://[::1]:5671',
  })
  const env = { JMS_SELECTOR_PASSWORD: 'from env' }
  expect(toAddress('wss://me@broker/ws?token=1', { connectTimeout: 1 }, { ...host, env })).toMatchObject({
    protocol: 'stomp',
    password: 'from env',
    webSocketUrl: 'wss://broker/ws?token=1',
    shown: 'wss://broker:443',
  })
})

test.each([
  ['doctor', 'amqp://me:hunter2@'],
  ['doctor', 'amqp://me:hunter2'],
  ['doctor', 'amqp://me:hunter2/x@broker'],
  ['doctor', 'amqp://me:12/hunter2@broker'],
  ['doctor', 'amqp://me:12#hunter2@broker'],
  ['doctor', 'amqp://me:hunter2%@broker'],
  ['doctor', 'http://me:hunter2@broker'],
  ['doctor', 'me:hunter2@broker'],
  ['doctor', '--password=hunter2'],
  ['doctor', '-phunter2'],
  ['doctor', '--amqp', 'amqp://me:hunter2@broker'],
  ['amqp://me:hunter2@broker'],
  ['check', 'amqp://me:hunter2@broker'],
  ['match', 'TRUE', 'amqp://me:hunter2@broker'],
])('prints no password for %s %s', async (...args) => {
  const { code, stdout, stderr } = await runCommand(args)
  expect(code).toBe(2)
  expect(stdout + stderr).not.toContain('hunter2')
})

test.each(WAYS)('a closed, silent or foreign port gets one line over %s', async (way) => {
  const [scheme, ...flags] = way.split(' ')
  const closed = createServer().listen(0, '127.0.0.1')
  const ports = {
    'nothing is listening there': await listen(closed),
    'did not answer within 0.3 s': await listen(createServer().listen(0, '127.0.0.1')),
    'Is that its': await listen(createServer((socket) => socket.end('220 mail ready\r\n')).listen(0, '127.0.0.1')),
  }
  closed.close()
  for (const [problem, port] of Object.entries(ports)) {
    const url = `${scheme}://me:hunter2@127.0.0.1:${port}`
    const { code, stderr } = await runCommand(['peek', url, 'q', 'TRUE', '--connect-timeout=0.3', ...flags])
    expect([code, ...stderr.trimEnd().split('\n')]).toEqual([4, expect.stringContaining(problem)])
    expect(stderr).not.toContain('hunter2')
  }
})

test('peek attaches nothing to a server that it does not know', async () => {
  const server = rhea.create_container()
  const links = []
  server.on('sender_open', ({ sender }) => links.push(sender)).on('disconnected', () => {})
  const port = await listen(server.listen({ host: '127.0.0.1', port: 0, properties: { product: 'Other' } }))
  expect(await runCommand(['peek', `amqp://127.0.0.1:${port}`, 'q', 'TRUE'])).toMatchObject({
    code: 5,
    stderr: expect.stringContaining('Other is not a broker that is known'),
  })
  expect(links).toEqual([])
})

test("takes the project's own client library, and names one that is missing", () => {
  const project = mkdtempSync(join(tmpdir(), 'project-'))
  onTestFinished(() => rmSync(project, { recursive: true }))
  mkdirSync(join(project, 'node_modules/rhea'), { recursive: true })
  writeFileSync(join(project, 'node_modules/rhea/index.js'), "module.exports = 'their own'")
  expect(load('rhea', project)).toBe('their own')
  expect(() => load('absent-client', project)).toThrow('npm install absent-client')
})
