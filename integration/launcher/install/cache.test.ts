import { mkdir, mkdtemp, readdir, readFile, realpath, rm, utimes, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { cached } from './cache.ts'

let root: string
beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'cache-test-'))
  vi.stubEnv('JMS_SELECTOR_CACHE', root)
  return () => rm(root, { recursive: true })
})

const writing = (text) => (directory) => writeFile(join(directory, 'file'), text)
const read = async (directory) => readFile(join(await directory, 'file'), 'utf8')

test('installs once', async () => {
  await cached('tool', writing('first'))
  expect(await read(cached('tool', writing('second')))).toBe('first')
})

test('overlapping installs all get the one that finished first, and only that one stays', async () => {
  const slow = cached('tool', async (directory) => {
    await writing('slow')(directory)
    await cached('tool', writing('quick'))
  })
  expect(await read(slow)).toBe('quick')
  expect(await readdir(root)).toHaveLength(2)
})

test('a failed install leaves nothing', async () => {
  await expect(cached('tool', () => Promise.reject(new Error('offline')))).rejects.toThrow('offline')
  expect(await readdir(root)).toEqual([])
})

test('what a killed install left is never used, and goes once it is a day old', async () => {
  for (const name of ['tool.attempt-old', 'tool.attempt-recent']) {
    await mkdir(join(root, name))
    await writing('partial')(join(root, name))
  }
  await utimes(join(root, 'tool.attempt-old'), 0, 0)

  expect(await read(cached('tool', writing('whole')))).toBe('whole')
  expect(await readdir(root)).toContain('tool.attempt-recent')
  expect(await readdir(root)).not.toContain('tool.attempt-old')
})

test('an install whose directory was deleted is made again', async () => {
  await rm(await realpath(await cached('tool', writing('first'))), { recursive: true })
  expect(await read(cached('tool', writing('second')))).toBe('second')
})
