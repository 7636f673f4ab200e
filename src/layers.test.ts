import { readdirSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { expect, test } from 'vitest'

const layers = ['src/cli', 'adapters', 'src/consume', 'src/brokers', 'src/evaluate', 'src/syntax']
const root = join(import.meta.dirname, '..')

/** Each import of a layer's source files, with relative ones resolved against the root. */
function importsOf(layer) {
  const files = readdirSync(join(root, layer), { recursive: true, encoding: 'utf8' })
    .map((file) => posix.join(layer, file.replaceAll('\\', '/')))
    .filter((file) => file.endsWith('.ts') && !/\.test\.ts$|test-support/.test(file))
  return files.flatMap((file) =>
    [...readFileSync(join(root, file), 'utf8').matchAll(/^(?:import|export|\}).* from '(.+)'$/gm)].map(
      ([, target]) => ({
        file,
        target: target.startsWith('.') ? posix.join(posix.dirname(file), target) : target,
      }),
    ),
  )
}

test.each(layers.slice(1))('%s imports nothing from a layer above it', (layer) => {
  const above = layers.slice(0, layers.indexOf(layer))
  const imports = importsOf(layer)
  expect(imports).not.toEqual([])
  expect(imports.filter(({ target }) => above.some((upper) => target.startsWith(upper)))).toEqual([])
})

test.each(layers.slice(2))('%s imports no client library and no Node built-in', (layer) => {
  expect(importsOf(layer).filter(({ target }) => !target.startsWith('src/'))).toEqual([])
})
