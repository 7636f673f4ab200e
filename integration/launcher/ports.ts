import { randomInt } from 'node:crypto'
import { host, type Ports } from './recipe.ts'

/**
 * A free port below the range that systems hand to outgoing connections, one of which could
 * otherwise take it before the broker binds it, or while the broker restarts.
 */
export async function freePort(): Promise<number> {
  // A static import of an ES module's default export does not survive the CommonJS build.
  const { default: getPort } = await import('get-port')
  return getPort({ host, port: Array.from({ length: 50 }, () => randomInt(10_000, 32_768)) })
}

export async function freePortsFor(listeners: Ports): Promise<Ports> {
  const entries = await Promise.all(Object.keys(listeners).map(async (name) => [name, await freePort()]))
  return Object.fromEntries(entries)
}
