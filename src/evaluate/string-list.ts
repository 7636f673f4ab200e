import { interned } from './message-view.ts'

/** The strings of an IN. A bit for each one's ending turns most other strings away before they are hashed. */
export interface StringList {
  members: Set<string>
  endings: number[]
}

/** Up to this many strings are quicker to compare in turn. */
export const LONGEST_CHAIN = 4
/** Past this many strings, nearly every bit is set, and interning them all would slow compiling. */
const MOST_INTERNED = 1000

/** A number below 1024. */
function endingOf(text: string): number {
  const { length } = text
  if (length < 3) return length && text.charCodeAt(0) & 1023
  return (
    (text.charCodeAt(length - 1) + text.charCodeAt(length - 2) * 11 + text.charCodeAt(length - 3) * 121 + length) & 1023
  )
}

export function toList(values: readonly string[]): StringList {
  const endings: number[] = Array(values.length > 8 ? 32 : 2).fill(0)
  for (const value of values) {
    const ending = endingOf(value)
    ;(endings[(ending >> 5) & (endings.length - 1)] as number) |= 1 << ending
  }
  return { members: new Set(values.length > MOST_INTERNED ? values : values.map(interned)), endings }
}

export function isListed({ members, endings }: StringList, text: string): boolean {
  const ending = endingOf(text)
  return ((endings[(ending >> 5) & (endings.length - 1)] as number) & (1 << ending)) !== 0 && members.has(text)
}
