export interface Verdict {
  /** The broker confirmed them, but they reached no handler and are not in the queue. */
  lost: number[]
  /** They reached a handler whose selector excludes them. */
  wrong: number[]
  /** Deliveries beyond each message's first. */
  duplicated: number
}

/** Accounts for numbered messages, in memory that does not grow. A message's kind is its property `k`. */
export class Audit {
  readonly kindOf: (number: number) => string
  /** Distinct messages of each kind that the broker confirmed and nobody has had yet. */
  readonly #owed = new Map<string, number>()
  readonly #confirmed: Uint8Array
  readonly #seen: Uint8Array
  readonly #wrong: number[] = []
  #duplicated = 0

  constructor(size: number, kindOf: (number: number) => string) {
    this.kindOf = kindOf
    this.#confirmed = new Uint8Array(size)
    this.#seen = new Uint8Array(size)
  }

  owed(...kinds: string[]): number {
    return kinds.reduce((sum, kind) => sum + (this.#owed.get(kind) ?? 0), 0)
  }

  confirm(number: number): void {
    this.#confirmed[number] = 1
    if (!this.#seen[number]) this.#owe(number, 1)
  }

  /** A handler that selects this kind has had the message. With no kind, it was found in the queue. */
  see(body: string, kind?: string): void {
    const number = Number(body)
    if (kind !== undefined && this.kindOf(number) !== kind) this.#wrong.push(number)
    if (this.#seen[number]) this.#duplicated++
    else if (this.#confirmed[number]) this.#owe(number, -1)
    this.#seen[number] = 1
  }

  /** `isKept` leaves out the kinds that nobody was to get, as on a topic. */
  verdict(isKept: (kind: string) => boolean): Verdict {
    const lost: number[] = []
    this.#confirmed.forEach((isConfirmed, number) => {
      if (isConfirmed && !this.#seen[number] && isKept(this.kindOf(number))) lost.push(number)
    })
    return { lost, wrong: this.#wrong, duplicated: this.#duplicated }
  }

  #owe(number: number, change: number): void {
    const kind = this.kindOf(number)
    this.#owed.set(kind, this.owed(kind) + change)
  }
}
