/** A list is its first item, so that reaching an item costs one read from memory and removing one takes constant time. */
export interface Linked<T> {
  next: T | undefined
  previous: T | undefined
  /** The length of the list, kept by its first item. */
  count: number
}

/** Returns the new first item. */
export function link<T extends Linked<T>>(first: T | undefined, item: T): T {
  item.next = first
  item.count = (first?.count ?? 0) + 1
  if (first) first.previous = item
  return item
}

/** Returns the new first item. */
export function unlink<T extends Linked<T>>(first: T | undefined, { next, previous }: T): T | undefined {
  if (next) next.previous = previous
  if (previous) previous.next = next
  const rest = previous ? first : next
  if (rest && first) rest.count = first.count - 1
  return rest
}
