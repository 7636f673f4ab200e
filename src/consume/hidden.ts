/** A constructor that returns its argument lends that object to a subclass, which can then give it private fields. */
const Lender = function (this: unknown, target: object) {
  return target
} as unknown as new (
  target: object,
) => object

/** A value kept on someone else's object, unseen like a WeakMap's but cheap enough to set for every message. */
export interface HiddenField<T> {
  /** Once for each object. */
  set(target: object, value: T): void
  get(target: object): T | undefined
}

export function hiddenField<T>(): HiddenField<T> {
  class Field extends Lender {
    readonly #value: T

    constructor(target: object, value: T) {
      super(target)
      this.#value = value
    }

    static set = (target: object, value: T): void => void new Field(target, value)
    static get = (target: object): T | undefined => (#value in target ? target.#value : undefined)
  }
  return Field
}

/** State that belongs to a client's object, shared by the ES module and the CommonJS copy of the library. */
export function stateOf<T>(owner: object, name: string, create: () => T): T {
  const key = Symbol.for(`jms-selector.${name}`)
  if (!Object.hasOwn(owner, key)) Object.defineProperty(owner, key, { value: create() })
  return Reflect.get(owner, key)
}
