import { ViewCache } from './view-cache.ts'

/**
 * How to read JMS values from a message of type M without converting it first, so that a selector
 * touches only the names it uses.
 */
export interface MessageView<M> {
  /** How to read a name that `properties` does not hold, such as a header. Asked when compiling, not per message. */
  reader(name: string): ((message: M) => unknown) | undefined
  /** The object that holds every other name. */
  properties(message: M): Readonly<Record<string, unknown>> | null | undefined
  /** Recovers what the client's decoding blurred. Gets each number or object that is read from `properties`. */
  restore?(value: unknown, name: string, message: M): unknown
}

export type Reader<M> = (message: M) => unknown

export function ownProperty(properties: object, name: string): unknown {
  return Object.hasOwn(properties, name) ? (properties as Record<string, unknown>)[name] : undefined
}

/** Gives `restore` the values that it asks for. */
export function restored<M>(view: MessageView<M>, value: unknown, name: string, message: M): unknown {
  const isBlurred = typeof value === 'number' || (typeof value === 'object' && value !== null)
  return isBlurred && view.restore ? view.restore(value, name, message) : value
}

/** The engine's own copy of a string. Unlike a slice of the selector's text, it compares fast and retains nothing. */
export function interned(text: string): string {
  return Object.keys({ __proto__: null, [text]: 0 })[0] as string
}

const readers = new ViewCache<Reader<never>>()
/** Names come from messages too, and a long one is not worth keeping. */
const LONGEST_SHARED_NAME = 64

export function readerOf<M>(view: MessageView<M>, name: string): Reader<M> {
  // An own-property check on every read would cost more than the rest of the evaluation.
  const inherited = name in Object.prototype
  const isShared = !inherited && name.length <= LONGEST_SHARED_NAME
  const known = isShared && readers.get(view, name)
  if (known) return known as Reader<M>
  const key = interned(name)
  const reader = view.reader(key) ?? propertyReader(view, key, inherited)
  if (isShared) readers.set(view, key, reader)
  return reader
}

function propertyReader<M>(view: MessageView<M>, key: string, inherited: boolean): Reader<M> {
  return (message) => {
    const properties = view.properties(message)
    if (properties == null) return undefined
    const value = inherited ? ownProperty(properties, key) : properties[key]
    return view.restore ? restored(view, value, key, message) : value
  }
}
