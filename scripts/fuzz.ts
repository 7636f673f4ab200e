/** Mutates the corpus's selectors at random and checks what must hold for any text: `tsx scripts/fuzz.ts [seconds] [seed]`. */
import fc from 'fast-check'
import { checkAnyText, mutatedText } from '../src/evaluate/test-support/any-text.ts'
import { message } from '../src/evaluate/test-support/arbitraries.ts'

const [seconds = 600, seed = Date.now() | 0] = process.argv.slice(2).map(Number)
let valid = 0
const outcome = fc.check(
  fc.property(mutatedText, message, fc.boolean(), (text, message, convertStrings) => {
    if (checkAnyText(text, message, convertStrings)) valid++
  }),
  { seed, numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: seconds * 1000 },
)
console.log(`Seed ${seed}: ${outcome.numRuns} texts, ${valid} of them valid.`)
if (outcome.counterexample) {
  console.error(outcome.counterexample, outcome.errorInstance)
  process.exitCode = 1
}
