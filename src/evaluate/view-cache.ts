export const CACHE_LIMIT = 500

/** What selectors share, kept apart for each view and bounded. The oldest goes first. */
export class ViewCache<T> {
  readonly #byView = new WeakMap<object, Map<string, T>>()

  get(view: object, key: string): T | undefined {
    return this.#byView.get(view)?.get(key)
  }

  set(view: object, key: string, value: T): T {
    const cache = this.#byView.get(view) ?? new Map<string, T>()
    if (cache.size >= CACHE_LIMIT) cache.delete(cache.keys().next().value as string)
    this.#byView.set(view, cache.set(key, value))
    return value
  }
}
