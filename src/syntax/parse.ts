import { InvalidSelectorError } from './error.ts'
import { correct } from './hints.ts'
import { Parser } from './parser.ts'
import { Fault } from './scanner.ts'
import type { Expression } from './tree.ts'

function attempt(parser: Parser): Expression | Fault {
  try {
    return parser.selector()
  } catch (error) {
    if (error instanceof Fault) return error
    throw error
  }
}

/** Throws an `InvalidSelectorError` for anything outside the language. */
export function parse(text: string, parser = new Parser(text)): Expression {
  const outcome = attempt(parser)
  if (!(outcome instanceof Fault)) return outcome
  let [advice, corrected] = correct(text, outcome) ?? []
  // One slip tends to bring others, as in `a == 1 && b != 2`: the hint shows them all mended.
  for (let round = 0; corrected && corrected.length < 1000 && round < 20; round++) {
    const next = attempt(new Parser(corrected))
    const mended = next instanceof Fault && correct(corrected, next)
    if (!mended) break
    corrected = mended[1]
  }
  throw new InvalidSelectorError(outcome.code, outcome.problem, text, outcome.places[0], advice, corrected)
}
