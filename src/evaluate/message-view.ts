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
