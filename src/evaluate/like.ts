import type { Like } from '../syntax/tree.ts'

/** What stands between two `%`. */
interface Piece {
  /** Code points, with ANY for `_`. */
  points: number[]
  /** The text before the first `_`. */
  lead: string
  /** The lead is the whole piece, and can be searched for by code unit. */
  plain: boolean
  /** Finds where a piece that is not plain may start. */
  locator?: RegExp
}

export const ANY = -1
const LONG_VALUE = 1000

/** A LIKE pattern, as the pieces that `%` separates. There is always one. */
export type Pattern = [Piece, ...Piece[]]

export function readPattern({ pattern, escape: escaper }: Pick<Like, 'pattern' | 'escape'>): Pattern {
  let piece: Piece = { points: [], lead: '', plain: true }
  const pieces: Pattern = [piece]
  const characters = [...pattern]
  for (let at = 0; at < characters.length; at++) {
    const next = characters[at + 1]
    const escaped = characters[at] === escaper && (next === '%' || next === '_' || next === escaper)
    const character = characters[escaped ? ++at : at] as string
    if (escaped || character !== '%') {
      const point = !escaped && character === '_' ? ANY : (character.codePointAt(0) as number)
      piece.points.push(point)
      // A lone surrogate must not be found inside a pair.
      if (point === ANY || point >> 11 === 0xd800 >> 11) piece.plain = false
      if (piece.plain) piece.lead += character
    } else if (piece.points.length || pieces.length === 1) {
      piece = { points: [], lead: '', plain: true }
      pieces.push(piece)
    }
  }
  return pieces
}

/** The string method that does a pattern's whole job, with its argument, if there is one. */
export function asMethod(pattern: Pattern): ['startsWith' | 'endsWith' | 'includes', string] | undefined {
  const [first, second, third] = pattern
  if (!second || pattern.length > 3 || !pattern.every((piece) => piece.plain)) return undefined
  if (third) return first.lead || third.lead ? undefined : ['includes', second.lead]
  if (!second.lead) return ['startsWith', first.lead]
  return first.lead ? undefined : ['endsWith', second.lead]
}

/** Where a piece that starts at `at` ends, or -1. */
function matchAt({ points }: Piece, value: string, at: number): number {
  for (let index = 0; index < points.length; index++) {
    if (at >= value.length) return -1
    let point = value.charCodeAt(at++)
    if (point >= 0xd800) {
      point = value.codePointAt(at - 1) as number
      if (point > 0xffff) at++
    }
    if (points[index] !== point && points[index] !== ANY) return -1
  }
  return at
}

/** A piece cannot start long before the first place of any of its characters, and one character is found very fast. */
function earliestStart({ points }: Piece, value: string, from: number): number {
  const seen = new Set([ANY])
  let start = from
  for (const [offset, point] of points.entries()) {
    if (seen.has(point)) continue
    seen.add(point)
    const at = value.indexOf(String.fromCodePoint(point), start + offset)
    if (at < 0) return value.length
    start = Math.max(start, at - 2 * offset)
  }
  return start
}

/** Where the leftmost occurrence of a piece ends, or -1. */
function find(piece: Piece, value: string, after: number): number {
  const from = value.length - after > LONG_VALUE ? earliestStart(piece, value, after) : after
  if (piece.plain) {
    const at = value.indexOf(piece.lead, from)
    return at < 0 ? at : at + piece.lead.length
  }
  piece.locator ??= locatorOf(piece)
  const { locator } = piece
  locator.lastIndex = from
  for (let found = locator.exec(value); found; found = locator.exec(value)) {
    const start = found.index - (found[1] as string).length
    const end = start < after ? -1 : matchAt(piece, value, start)
    if (end >= 0) return end
  }
  return -1
}

/**
 * Finds the character that the piece has fewest of, and captures what comes before it. It has no repetition, so it cannot
 * backtrack, and it is kept short so that it always compiles.
 */
function locatorOf(piece: Piece): RegExp {
  const points = piece.points.slice(0, 200)
  const counts = points.map((point) => (point === ANY ? Infinity : points.filter((other) => other === point).length))
  const rarest = counts.indexOf(Math.min(...counts))
  const atoms = points.map((point) => (point === ANY ? '.' : `\\u{${point.toString(16)}}`))
  return new RegExp(
    `${atoms[rarest]}(?<=(${atoms.slice(0, rarest).join('')}).)(?=${atoms.slice(rarest + 1).join('')})`,
    'gsu',
  )
}

/** Anchors both ends, then takes each middle piece at its leftmost place, so that nothing is tried twice. */
export function matchesPattern(pattern: Pattern, value: string): boolean {
  const last = pattern.length - 1
  const at = matchAt(pattern[0], value, 0)
  if (at < 0 || !last) return at === value.length
  const tail = pattern[last] as Piece
  let tailStart = value.length
  for (let count = tail.points.length; count > 0; count--) {
    if (--tailStart < at) return false
    if (tailStart && value.charCodeAt(tailStart) >= 0xdc00 && (value.codePointAt(tailStart - 1) as number) > 0xffff) {
      tailStart--
    }
  }
  return matchAt(tail, value, tailStart) >= 0 && middleFits(pattern, value, at, tailStart)
}

/** Whether the pieces between the two ends are found, in order, in this part of the value. */
export function middleFits(pattern: Pattern, value: string, start: number, end: number): boolean {
  let at = start
  for (let index = 1; index < pattern.length - 1 && at >= 0; index++) at = find(pattern[index] as Piece, value, at)
  return at >= 0 && at <= end
}
