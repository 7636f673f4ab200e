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

export function readerOf<M>(view: MessageView<M>, name: string): Reader<M> {
  const reader = view.reader(name)
  if (reader) return reader
  const key = interned(name)
  // An own-property check on every read would cost more than the rest of the evaluation.
  const inherited = key in Object.prototype
  return (message) => {
    const properties = view.properties(message)
    if (properties == null) return undefined
    const value = inherited ? ownProperty(properties, key) : properties[key]
    return view.restore ? restored(view, value, key, message) : value
  }
}
