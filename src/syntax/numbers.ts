export type Numeric = number | bigint

export const TWO_TO_63 = 2 ** 63

export function isSafe(value: Numeric): boolean {
  return value >= -Number.MAX_SAFE_INTEGER && value <= Number.MAX_SAFE_INTEGER
}

/** Whole, and within the signed 64-bit range. */
export function isLong(value: Numeric): boolean {
  return (typeof value === 'bigint' || Number.isInteger(value)) && value >= -TWO_TO_63 && value < TWO_TO_63
}

/** The one form of a value: a bigint for a long that a double could blur, and otherwise the nearest double. */
export function canonical(value: Numeric): Numeric {
  // Adding zero turns -0 into 0.
  return !isSafe(value) && isLong(value) ? BigInt(value) : Number(value) + 0
}
