/** A set of whole numbers that takes room for each run of neighbours, not for each number. */
export class Runs {
  size = 0
  /** Ascending. A run starts at each even place, and ends before the number that follows. */
  readonly #edges: number[] = []

  static of(id: number): Runs {
    return new Runs().add(id)
  }

  /** Infinity while it is empty. */
  get lowest(): number {
    return this.#edges[0] ?? Infinity
  }

  get highest(): number {
    return (this.#edges.at(-1) ?? -Infinity) - 1
  }

  add(first: number, last = first): this {
    const edges = this.#edges
    if (edges.length > 0 && edges[edges.length - 1] === first) {
      edges[edges.length - 1] = last + 1
      this.size += last + 1 - first
    } else this.#set(first, last + 1, true)
    return this
  }

  delete(first: number, last = first): void {
    this.#set(first, last + 1, false)
  }

  /** In ascending order. */
  eachRun(visit: (first: number, last: number) => void): void {
    const edges = this.#edges
    for (let at = 0; at < edges.length; at += 2) visit(edges[at] as number, (edges[at + 1] as number) - 1)
  }

  #set(from: number, to: number, isMember: boolean): void {
    const edges = this.#edges
    const low = this.#edgesBelow(from)
    const high = this.#edgesBelow(to + 1)
    for (let at = low - (low % 2); at < high; at += 2) {
      this.size -= Math.min(edges[at + 1] as number, to) - Math.max(edges[at] as number, from)
    }
    if (isMember) this.size += to - from
    // After an odd number of edges comes a member.
    const isEdge = (before: number) => (before % 2 === 1) !== isMember
    edges.splice(low, high - low, ...(isEdge(low) ? [from] : []), ...(isEdge(high) ? [to] : []))
  }

  #edgesBelow(limit: number): number {
    let low = 0
    for (let high = this.#edges.length; low < high; ) {
      const middle = (low + high) >> 1
      if ((this.#edges[middle] as number) < limit) low = middle + 1
      else high = middle
    }
    return low
  }
}
