import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { Missing } from '../errors.ts'
import type { Progress } from '../recipe.ts'
import { cached } from './cache.ts'
import { runTool } from './tool.ts'

export const rabbitmqVersion = '4.2.5'

export interface RabbitmqInstall {
  server: string
  /** A PATH that leads to the Erlang it runs on. */
  path: string
}

/** RabbitMQ 4.2 from the PATH, or else from conda-forge. */
export async function installRabbitmq(progress: Progress): Promise<RabbitmqInstall> {
  const path = process.env.PATH ?? ''
  const installed = path.split(delimiter).map(serverBeside).find(Boolean)
  if (installed) return { server: installed, path }

  const directory = await cached(`rabbitmq-${rabbitmqVersion}`, async (attempt) => {
    if (/\s/.test(attempt)) {
      throw new Missing(
        "the cache's path has a space, which breaks RabbitMQ's scripts: set JMS_SELECTOR_CACHE to another.",
      )
    }
    progress('downloading from conda-forge with micromamba, the first time only')
    const from = ['--override-channels', '--channel', 'conda-forge', `rabbitmq-server=${rabbitmqVersion}`]
    await runTool('micromamba', ['create', '--yes', '--prefix', join(attempt, 'env'), ...from], progress).catch(
      (cause: Error) => {
        throw new Missing(`no rabbitmq-server 4.2 is on the PATH, and ${cause.message}`, { cause })
      },
    )
  })
  const prefix = join(directory, 'env')
  return { server: join(prefix, 'lib/rabbitmq/sbin/rabbitmq-server'), path: join(prefix, 'bin') + delimiter + path }
}

/**
 * The maker's own start script, known by the plugins next to it. What packagers put on the PATH
 * is often a wrapper that switches to the system's user and configuration.
 */
function serverBeside(directory: string): string | undefined {
  return ['.', '../lib/rabbitmq/sbin', '../lib/rabbitmq/bin']
    .map((place) => join(directory, place, 'rabbitmq-server'))
    .filter((script) => existsSync(script))
    .map((script) => join(realpathSync(script), '../rabbitmq-server'))
    .find((script) => {
      const plugins = join(script, '../../plugins')
      return existsSync(plugins) && readdirSync(plugins).some((plugin) => plugin.startsWith('rabbit-4.2.'))
    })
}
