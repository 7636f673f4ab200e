import { createHash } from 'node:crypto'

/** Whole numbers below a bound, in a sequence that depends on the seed alone. */
export function seeded(seed: string): (bound: number) => number {
  let drawn = 0
  return (bound) => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() % bound
}
