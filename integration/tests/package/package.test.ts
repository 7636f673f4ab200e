import { readdir, readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { build } from 'vite'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { describeBroker } from '../support/index.ts'
import { type Folder, Release, tool } from './project.ts'

const clients = ['@stomp/stompjs', 'rhea', 'amqplib']
const fixture = (name: string) => `integration/tests/package/fixtures/${name}`
const subpaths = {
  'jms-selector': '../../../src/index.ts',
  'jms-selector/stompjs': '../../../adapters/stompjs/index.ts',
  'jms-selector/rhea': '../../../adapters/rhea/index.ts',
  'jms-selector/amqplib': '../../../adapters/amqplib/index.ts',
  'jms-selector/testing': '../../launcher/index.ts',
}
const loaders = [
  { type: 'module', load: 'await import' },
  { type: 'commonjs', load: 'require' },
]

let release: Release
let bare: Folder
let withClients: Folder

beforeAll(async () => {
  release = await Release.make()
  bare = await release.install(release.tarball)
  withClients = await release.install(release.tarball, [...clients, '@types/node'])
})
afterAll(() => release.remove())

/** Checks a fixture as an ES module and as CommonJS, and the declarations that it reaches too. */
async function typeCheck(project: Folder, name: string, ...options: string[]) {
  const files = [`${name}.mts`, `${name}.cts`]
  for (const file of files) await project.copy(fixture(`${name}.ts`), file)
  const strict = ['--strict', '--exactOptionalPropertyTypes', '--noEmit', '--module', 'nodenext', '--target', 'es2022']
  return project.run(tool('tsc'), ...strict, ...options, ...files)
}

describe('the tarball', () => {
  test('passes publint', () => bare.run(tool('publint'), '--strict', release.tarball))

  test('has the right types under every module resolution', () => bare.run(tool('attw'), release.tarball))

  test('holds the build alone, with the engine once in each format and nothing marked internal', async () => {
    const folder = join(bare.path, 'node_modules/jms-selector')
    expect((await readdir(folder)).filter((name) => name !== 'README.md')).toEqual(['LICENSE', 'dist', 'package.json'])
    const files = await readdir(join(folder, 'dist'))
    const texts = await Promise.all(files.map((file) => readFile(join(folder, 'dist', file), 'utf8')))
    const holding = (text: string) => files.filter((_, at) => texts[at].includes(text))
    expect(holding('"jms-selector.Selector"').map(extname).sort()).toEqual(['.cjs', '.mjs'])
    expect(holding('@internal').filter((file) => file.includes('.d.'))).toEqual([])
  })
})

describe('with no peer installed', () => {
  test('npm has brought none', async () => {
    const { packages } = JSON.parse(await readFile(join(bare.path, 'package-lock.json'), 'utf8'))
    expect([...clients, 'testcontainers'].filter((name) => `node_modules/${name}` in packages)).toEqual([])
  })

  describe.each(loaders)('$load', ({ type, load }) => {
    // Not every loader of CommonJS can require an ES module.
    const node = (code: string) =>
      bare.run(process.execPath, '--no-experimental-require-module', `--input-type=${type}`, '--eval', code)

    test.each(Object.entries(subpaths))('gives all that %s exports', async (subpath, source) => {
      const { stdout, stderr } = await node(`console.log(Object.keys(${load}('${subpath}')).sort().join())`)
      expect(stdout).toBe(
        Object.keys(await import(source))
          .sort()
          .join(),
      )
      expect(stderr).toBe('')
    })

    test('loads pino only when there is something to log', async () => {
      const { stdout, stderr } = await withClients.run(
        process.execPath,
        `--input-type=${type}`,
        '--eval',
        `const { withSelectors } = ${load}('jms-selector/stompjs')
         const { Client } = ${load}('@stomp/stompjs')
         const { cache } = (${load}('node:module')).createRequire(process.cwd() + '/')
         const hasPino = () => console.log(Object.keys(cache).some((file) => file.endsWith('pino.js')))
         const client = withSelectors(new Client())
         hasPino()
         process.on('exit', hasPino)
         try { client.subscribe('q', () => {}, { selector: 'a = 1 AND a = 2' }) } catch {}`,
      )
      expect(stdout).toBe('false\ntrue')
      expect(JSON.parse(stderr)).toMatchObject({ name: 'jms-selector', level: 40, destination: 'q' })
    })
  })

  test("a selector or an error of one format is the other format's too", async () => {
    const { stdout } = await bare.run(
      process.execPath,
      '--eval',
      `const required = require('jms-selector')
       import('jms-selector').then((imported) => {
         const both = imported.compile('a = 1').and(required.compile('b = 2'))
         console.log(both instanceof required.Selector, both.matches({ headers: {}, properties: { a: 1, b: 2 } }))
         try { imported.compile('a =') } catch (error) { console.log(error instanceof required.InvalidSelectorError) }
       })`,
    )
    expect(stdout).toBe('true true\ntrue')
  })

  test("the root and the launcher type-check without Node's types or the DOM's", () =>
    typeCheck(bare, 'root', '--lib', 'es2022'))

  test('the command runs', async () => {
    expect((await bare.run('npx', '--no', '--', 'jms-selector', '--help')).stdout).toContain('Usage: jms-selector')
  })

  test('the root and stompjs reach no other module than pino', async () => {
    const external = new Set<string>()
    const dist = join(bare.path, 'node_modules/jms-selector/dist')
    await build({
      root: bare.path,
      logLevel: 'error',
      build: {
        write: false,
        lib: { entry: [join(dist, 'index.mjs'), join(dist, 'stompjs.mjs')], formats: ['es'] },
        rolldownOptions: { external: (id) => !/^[./\0]/.test(id) && Boolean(external.add(id)) },
      },
    })
    expect([...external]).toEqual(['pino'])
  })
})

test('`selector` compiles on wrapped clients alone, and handlers keep their types', () =>
  typeCheck(withClients, 'types', '--types', 'node'))

describeBroker('artemis', () => {
  async function runOrders(project: Folder) {
    await project.copy('examples')
    const { stdout } = await project.run(tool('tsx'), 'examples/demo.ts', 'orders', 'artemis')
    expect(stdout).toMatch(/✓ +artemis +stompjs +\$20 \$100 +\$100\.5 \$999\.99 +\$1000 \$2500 +- +broker/)
    expect(stdout).toContain('2 of 2 runs')
  }

  test('installed from the tarball, it shares out the orders', () => runOrders(withClients))

  // npm installs the development dependencies in its clone, to build it.
  test('installed from a git URL, it does the same', { timeout: 300_000 }, async () => {
    await runOrders(await release.install(release.gitUrl, clients))
  })

  test("a user's own vitest suite starts its broker", async () => {
    await withClients.copy(fixture('orders.spec.ts'))
    expect((await withClients.run(tool('vitest'), 'run')).stdout).toMatch(/Tests +1 passed/)
  })
})
