import { expect, test } from 'vitest'
import { runCommand } from './test-support/run-command.ts'

test('shows what each broker is sent, and what the text as typed would do', async () => {
  const { code, stdout } = await runCommand(['check', 'JMSPriority > 5'])
  expect(code).toBe(0)
  expect(stdout).toMatch(/Artemis over STOMP: the broker decides\n +is sent +AMQPriority > 5\n +as typed +misses/)
  expect(stdout).toMatch(/RabbitMQ over AMQP 0-9-1: the client filters/)
})

test('converts strings over STOMP alone, unless told otherwise', async () => {
  const converting = async (...flags) =>
    JSON.parse((await runCommand(['check', '--json', 'cost > 1', ...flags])).stdout)
      .brokers.filter(({ convertStrings }) => convertStrings)
      .map(({ protocol }) => protocol)
  expect(await converting()).toEqual(['stomp', 'stomp', 'stomp'])
  expect(await converting('--no-convert-strings')).toEqual([])
  expect(await converting('--convert-strings')).toContain('amqp-1.0')
})

test('an invalid selector exits with 3, with its position and the cure', async () => {
  const plain = await runCommand(['check', 'a != 1'])
  expect(plain).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining('a <> 1') })
  const json = await runCommand(['check', '--json', 'a != 1'])
  expect(json.code).toBe(3)
  expect(JSON.parse(json.stdout)).toMatchObject({ valid: false, error: { position: 2 } })
})

test('a warning fails only --strict', async () => {
  expect(await runCommand(['check', 'retry-count > 3'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('warning: retry-count is a subtraction'),
  })
  expect((await runCommand(['check', '--strict', 'retry-count > 3'])).code).toBe(1)
  expect((await runCommand(['check', '--strict', 'retries > 3'])).code).toBe(0)
})

test.each([[['-']], [['-f', '-']]])('reads the selector as Windows saves it, with %j', async (args) => {
  const saved = await runCommand(['check', '--json', ...args], { input: "\ufeffa = 'x'\r\n\tand b\r\n" })
  expect(saved).toEqual(await runCommand(['check', '--json', "a = 'x' AND b"]))
})

test.each([["a = '\x1b[2J\x9b\u202e'"], ["a \x1b[2J = '\x9b'"], ['"\x1b\x9b" = b']])(
  'the selector %j cannot steer the terminal',
  async (selector) => {
    for (const flags of [[], ['--json']]) {
      const { stdout, stderr } = await runCommand(['check', selector, ...flags])
      expect(stdout + stderr).toContain('1b')
      expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u)
    }
  },
)

test('colours only a terminal, and not under NO_COLOR', async () => {
  const isColoured = async (options) => (await runCommand(['check', 'a'], options)).stdout.includes('\x1b[')
  expect(await isColoured({ isTerminal: true })).toBe(true)
  expect(await isColoured({ isTerminal: true, env: { NO_COLOR: '1' } })).toBe(false)
  expect(await isColoured({})).toBe(false)
})

test('help has examples and exits with 0, and wrong usage with 2', async () => {
  for (const command of ['check', 'match', 'peek', 'doctor']) {
    const { code, stdout } = await runCommand([command, '--help'])
    expect([code, stdout]).toEqual([0, expect.stringContaining(`jms-selector ${command} `)])
  }
  for (const args of [[], ['chek'], ['check'], ['check', 'a', '=', '1'], ['check', 'a', '-f', 'x']]) {
    expect((await runCommand(args)).code).toBe(2)
  }
})
