import { Writable } from 'node:stream'
import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { jsonLines, runCommand, startCommand } from '../test-support/run-command.ts'

const red = '{ "properties": {"color":"red", "n":1.0}, "body": "é😀" }'
const blue = '{"headers":{"JMSPriority":9},"properties":{"color":"blue"}}'
const match = (selector, input, ...flags) => runCommand(['match', selector, ...flags], { input })

test('prints the matching lines as they are', async () => {
  expect(await match("color = 'red'", `${red}\n${blue}\n${red}`)).toEqual({
    code: 0,
    stdout: `${red}\n${red}\n`,
    stderr: '',
  })
  expect((await match('JMSPriority > 5', `${red}\n${blue}\n`, '--count')).stdout).toBe('1\n')
})

test('CRLF, byte-order marks, empty lines and the size of the chunks change nothing', async () => {
  const bytes = Buffer.from(`\ufeff${red}\r\n\r\n \t\r\n${blue}\r\n\ufeff${red}\r\n\r\n`)
  const byteByByte = [...bytes].map((byte) => Buffer.of(byte))
  const clean = await match("color = 'red'", `${red}\n${blue}\n${red}\n`)
  expect(await match("color = 'red'", [bytes])).toEqual(clean)
  expect(await match("color = 'red'", byteByByte)).toEqual(clean)
})

test.each([
  ['{"properties":{"a":1,}}', 'is not JSON'],
  ['{"color":"red"}', 'is JSON, but not a message'],
  ['[{"properties":{}}]', 'is JSON, but not a message'],
  ['[', 'is not JSON. Each message must be on one line'],
  ['{"properties":{"a":NaN}}', 'is not JSON. JSON has no NaN'],
  ['null', 'is JSON, but not a message'],
  ['{"properties":[]}', 'has "properties" that are not an object'],
  [Buffer.from('{"properties":{"a":"é"}}', 'latin1'), 'is not UTF-8'],
])('names the bad line %s by its number', async (line, problem) => {
  const input = [Buffer.concat([`${red}\r\n\r\n`, line, `\r\n${red}\r\n`].map((part) => Buffer.from(part)))]
  const stderr = expect.stringContaining(`line 3 of standard input ${problem}`)
  expect(await match('TRUE', input)).toEqual({ code: 2, stdout: `${red}\n`, stderr })
  expect(await match('TRUE', input, '--keep-going')).toEqual({ code: 2, stdout: `${red}\n${red}\n`, stderr })
})

test('integers past 2^53 are exact', async () => {
  const line = (id) => `{"body":"\\"9007199254740993\\\\","properties":{"id":${id}}}\n`
  const input = ['9007199254740992', '9007199254740993', '-9007199254740993', '9007199254740992.0'].map(line).join('')
  expect((await match('id = 9007199254740993', input)).stdout).toBe(line('9007199254740993'))
  expect((await match('id < -9007199254740992', input)).stdout).toBe(line('-9007199254740993'))
  expect((await match('id = 9007199254740992', input, '-c')).stdout).toBe('2\n')
})

test('says why when nothing matches, and --convert-strings cures it', async () => {
  const input = '{"properties":{"cost":"12"}}\n'
  expect(await match('cost > 10', input)).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining("cost is the text '12', not a number"),
  })
  expect(await match('cost > 10', input, '--convert-strings')).toMatchObject({ code: 0, stdout: input })
})

test.each([
  ['color IS NULL', '{"headers":{"color":"red"}}', 'color is in "headers"'],
  ['JMSType IS NULL', '{"properties":{"JMSType":"a"}}', 'JMSType is in "properties"'],
])('warns once when %s looks in the wrong place', async (selector, line, warning) => {
  const { stderr } = await match(selector, `${red}\n${line}\n${line}\n`)
  expect(stderr.trimEnd().split('\n')).toEqual([expect.stringContaining(`on line 2, ${warning}`)])
})

test('--explain covers every line', async () => {
  const input = `${red}\n\n${blue}\n`
  expect((await match("color = 'red'", input, '--explain')).stdout).toMatch(/line 3: does not match\n.*color is 'blue'/)
  expect(jsonLines((await match("color = 'red'", input, '--explain', '--json')).stdout)).toMatchObject([
    { line: 1, matches: true },
    { line: 3, matches: false, explanation: { values: { color: 'blue' } } },
  ])
})

test('on a terminal, control characters become the escapes that mean the same', async () => {
  const input = '{"properties":{"a":"\x9b2J\u202e"}}\n'
  const { stdout } = await runCommand(['match', 'TRUE'], { input, isTerminal: true })
  expect(stdout).toBe('{"properties":{"a":"\\u009b2J\\u202e"}}\n')
})

test('reads no further than the output allows, and ends quietly when its reader leaves', async () => {
  let chunksRead = 0
  function* endless() {
    for (; ; chunksRead++) yield Buffer.from(`${red}\n`)
  }
  const stalled = []
  const stdout = new Writable({
    write(_chunk, _encoding, done) {
      stalled.push(done)
    },
  })
  const { finished } = startCommand(['match', 'TRUE'], { input: endless(), stdout })
  for (let turn = 0; turn < 200; turn++) await setImmediate()
  expect(chunksRead).toBeLessThan(50)
  stalled[0](Object.assign(new Error('write EPIPE'), { code: 'EPIPE' }))
  expect(await finished).toMatchObject({ code: 0, stderr: '' })
})

test('an output that fails otherwise is an error', async () => {
  const stdout = new Writable({ write: (_chunk, _encoding, done) => done(new Error('no space left')) })
  expect(await runCommand(['match', 'TRUE'], { input: red, stdout })).toMatchObject({
    code: 2,
    stderr: 'error: cannot write the output: no space left\n',
  })
})

test('a line without an end is refused', async () => {
  function* endless() {
    for (const chunk = Buffer.alloc(2 ** 20, 'x'); ; ) yield chunk
  }
  expect(await match('TRUE', endless())).toMatchObject({ code: 2, stderr: expect.stringMatching(/line 1 .* 64 MiB/) })
})

test('a missing file is named', async () => {
  expect(await runCommand(['match', 'TRUE', 'absent.jsonl'])).toMatchObject({
    code: 2,
    stderr: 'error: cannot read absent.jsonl: no such file or directory\n',
  })
})
