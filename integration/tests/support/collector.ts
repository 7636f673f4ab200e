const patienceMs = 30_000

/** Gathers what a handler gets, and lets a test wait for it: `client.subscribe(name, seen.add)`. */
export class Collector<Item> {
  readonly items: Item[] = []
  readonly #waiting = new Set<() => void>()

  readonly add = (item: Item): void => {
    this.items.push(item)
    for (const check of this.#waiting) check()
  }

  /** Resolves, with all items so far, once there are at least `count`. */
  count(count: number): Promise<Item[]> {
    return this.until((items) => items.length >= count, `${count} items`)
  }

  /** Resolves, with all items so far, once `done` holds for them. */
  until(done: (items: Item[]) => boolean, awaited = String(done)): Promise<Item[]> {
    const stillWaiting = new Error()
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#waiting.delete(check)
        stillWaiting.message = `Waited ${patienceMs / 1000} s for ${awaited}, and saw ${this.items.length}`
        reject(stillWaiting)
      }, patienceMs)
      const check = () => {
        if (!done(this.items)) return
        clearTimeout(timer)
        this.#waiting.delete(check)
        resolve([...this.items])
      }
      this.#waiting.add(check)
      check()
    })
  }
}

export const collector = <Item>() => new Collector<Item>()
