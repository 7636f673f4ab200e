import type { Numeric } from '../syntax/numbers.ts'

/** A treap of closed intervals, ordered by their ends, where each node knows the highest end beneath it. */
export interface IntervalNode<T> {
  low: Numeric
  high: Numeric
  highest: Numeric
  left: IntervalTree<T>
  right: IntervalTree<T>
  item: T | undefined
  priority: number
}

export type IntervalTree<T> = IntervalNode<T> | undefined

function refresh<T>(node: IntervalNode<T>): IntervalNode<T> {
  const { left, right } = node
  node.highest = node.high
  if (left && left.highest > node.highest) node.highest = left.highest
  if (right && right.highest > node.highest) node.highest = right.highest
  return node
}

function merge<T>(left: IntervalTree<T>, right: IntervalTree<T>): IntervalTree<T> {
  if (!left || !right) return left ?? right
  if (left.priority > right.priority) {
    left.right = merge(left.right, right)
    return refresh(left)
  }
  right.left = merge(left, right.left)
  return refresh(right)
}

/** Lets `change` replace one interval's item, and returns the new root. An interval with no item is dropped. */
export function update<T>(
  tree: IntervalTree<T>,
  low: Numeric,
  high: Numeric,
  change: (item: T | undefined) => T | undefined,
): IntervalTree<T> {
  const priority = (Math.random() * 2 ** 30) | 0
  const node = tree ?? { low, high, highest: high, left: undefined, right: undefined, item: undefined, priority }
  const before = low < node.low || (low <= node.low && high < node.high)
  if (!before && low <= node.low && high <= node.high) {
    node.item = change(node.item)
    return node.item ? node : merge(node.left, node.right)
  }
  const child = update(before ? node.left : node.right, low, high, change)
  const rises = child && child.priority > node.priority
  if (before) node.left = rises ? child.right : child
  else node.right = rises ? child.left : child
  refresh(node)
  if (!rises) return node
  if (before) child.right = node
  else child.left = node
  return refresh(child)
}

export interface Visitor<T> {
  visit(item: T | undefined): void
}

/** Visits the item of every interval that holds a value. */
export function stab<T>(tree: IntervalTree<T>, value: Numeric, visitor: Visitor<T>): void {
  let node = tree
  while (node !== undefined && node.highest >= value) {
    if (node.low > value) node = node.left
    else {
      if (node.high >= value) visitor.visit(node.item)
      stab(node.left, value, visitor)
      node = node.right
    }
  }
}
