import type { BrokerName, StartOptions } from './broker.ts'
import { BrokerError, Missing } from './errors.ts'
import type { Instance, Ports, Recipe } from './recipe.ts'
import { startContainer } from './runtimes/container.ts'
import { startProcess } from './runtimes/process.ts'

/** Starts the broker in the first runtime that the options allow and this machine has all it needs for. */
export async function launch(name: BrokerName, recipe: Recipe, ports: Ports, options: StartOptions): Promise<Instance> {
  const { image = recipe.image.name, onProgress = (line) => process.stderr.write(`${line}\n`) } = options
  const progress = (line: string) => onProgress(`${recipe.title}: ${line}`)
  const runtimes = {
    container: {
      title: 'In a container',
      needs: 'Docker or Podman, the npm package testcontainers, and access to the image',
      start: () => startContainer({ ...recipe.image, name: image }, ports, progress),
    },
    process: { title: 'As a local process', needs: recipe.needs, start: () => startProcess(recipe, ports, progress) },
  }

  const lines = [`${recipe.title} is not available.`]
  let cause: unknown
  for (const { title, needs, start } of allowedRuntimes(options).map((runtime) => runtimes[runtime])) {
    try {
      return await start()
    } catch (error) {
      cause = error
      if (!(error instanceof Missing)) {
        const message = `${recipe.title} did not start: ${(error as Error).message}`
        throw new BrokerError('BROKER_FAILED', name, message, { cause })
      }
      lines.push(`${title} it needs ${needs}. Here ${error.message}`)
    }
  }
  throw new BrokerError('BROKER_UNAVAILABLE', name, lines.join('\n'), { cause })
}

function allowedRuntimes({ runtime = 'auto', image }: StartOptions): ('container' | 'process')[] {
  if (runtime === 'auto') return image ? ['container'] : ['container', 'process']
  if (runtime !== 'container' && runtime !== 'process') {
    throw new TypeError(`Unknown runtime ${JSON.stringify(runtime)}: expected auto, container or process`)
  }
  if (runtime === 'process' && image) throw new TypeError("An image cannot run with runtime: 'process'")
  return [runtime]
}
