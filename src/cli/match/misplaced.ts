import type { JmsMessage } from '../../index.ts'
import { isHeaderName } from '../../syntax/tree.ts'

type Parts = Record<'headers' | 'properties', Record<string, unknown> | undefined>

/**
 * Finds the names that a message holds where a selector does not look, each of them once. A dump of STOMP frames, for
 * one, has its properties in `headers`.
 */
export function misplacedFinder(names: readonly string[]): (message: JmsMessage) => string | undefined {
  const watched = names.map((name) =>
    isHeaderName(name)
      ? ({ name, right: 'headers', wrong: 'properties' } as const)
      : ({ name, right: 'properties', wrong: 'headers' } as const),
  )
  return (message) => {
    const parts = message as unknown as Parts
    const index = watched.findIndex(
      ({ name, right, wrong }) => parts[right]?.[name] === undefined && parts[wrong]?.[name] !== undefined,
    )
    const [found] = index < 0 ? [] : watched.splice(index, 1)
    return found && `${found.name} is in "${found.wrong}", but selectors look for it in "${found.right}"`
  }
}
