/** The generated tests of a string. It is in `v`, and `c` is theirs to use. */
import type { Leaf } from './check.ts'
import { ANY, asMethod, type Pattern } from './like.ts'
import { LONGEST_CHAIN, toList } from './string-list.ts'

/** Makes a value a parameter of the code, and gives its name. */
type Constant = (value: unknown) => string

/** Up to this length, a prefix or a suffix is quickest to compare by character. */
const SHORT_END = 8
/** V8 copies a slice up to this length, and comparing the copy beats `startsWith`. */
const LONGEST_COPY = 12

/** `room` is how many characters may get a comparison each. */
export function textTest(leaf: Leaf & { kind: 'in' | 'like' }, constant: Constant, room: number): string {
  return leaf.kind === 'in' ? listTest(leaf.values, constant) : likeTest(leaf.pattern, constant, room)
}

function listTest(values: readonly string[], constant: Constant): string {
  if (values.length > LONGEST_CHAIN) return `isListed(${constant(toList(values))},v)`
  // The first character turns most other strings away without a call.
  const equal = values.map((value) => `c===${constant(value ? value.charCodeAt(0) : -1)}&&v===${constant(value)}`)
  return `c=v.length?v.charCodeAt(0):-1,${equal.join('||')}`
}

function likeTest(pattern: Pattern, constant: Constant, room: number): string {
  const [method, piece = ''] = asMethod(pattern) ?? []
  if (!method) return endsTest(pattern, constant, room) ?? `matchesPattern(${constant(pattern)},v)`
  if (method === 'includes' || piece.length > LONGEST_COPY) return `v.${method}(${constant(piece)})`
  const byCharacter = endsTest(pattern, constant, Math.min(room, SHORT_END))
  if (byCharacter) return byCharacter
  const text = constant(piece)
  return `v.slice(${method === 'endsWith' ? '-' : '0,'}${text}.length)===${text}`
}

/** While each `_` at a pattern's two ends meets one code unit, every character there has a fixed place. */
function endsTest(pattern: Pattern, constant: Constant, room: number): string | undefined {
  const head = pattern[0].points
  const tail = pattern.slice(1).at(-1)?.points ?? []
  const ends = [...head, ...tail]
  if (ends.length > room || ends.some((point) => point >= 0xd800)) return undefined
  let guards = ''
  let quick = ''
  for (const [at, point] of ends.entries()) {
    const unit = `v.charCodeAt(${at < head.length ? at : `c+${at - head.length}`})`
    if (point === ANY) guards += `${unit}<0xd800&&`
    else quick += `${unit}===${constant(point)}&&`
  }
  if (pattern.length > 2) quick += `middleFits(${constant(pattern)},v,${head.length},c)`
  else quick += pattern.length > 1 ? 'true' : `c===${head.length}`
  const either = guards ? `(${guards}1?${quick}:matchesPattern(${constant(pattern)},v))` : quick
  return `(c=v.length-${tail.length})>=${head.length}&&${either}`
}
