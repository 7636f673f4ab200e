import type { Explanation, JmsMessage, Selector } from '../../index.ts'
import { Exit, Failure } from '../exit.ts'
import { toJson } from '../json.ts'
import {
  chunksOf,
  compileAndWarn,
  type SelectorFlags,
  selectorText,
  showExplanation,
  sourceName,
} from '../selector-input.ts'
import { counted, escaped, type Output, type Terminal } from '../terminal.ts'
import { BadLine, linesOf } from './lines.ts'
import { misplacedFinder } from './misplaced.ts'
import { parseMessage } from './parse-message.ts'

export interface MatchFlags extends SelectorFlags {
  json?: boolean
  explain?: boolean
  count?: boolean
  keepGoing?: boolean
}

type Show = (line: string, number: number, matches: boolean, message: JmsMessage) => string

export async function match(operands: string[], flags: MatchFlags, terminal: Terminal): Promise<number> {
  const { out, err } = terminal
  const argument = flags.selectorFile === undefined || operands.length > 1 ? operands[0] : undefined
  const path = operands[argument === undefined ? 0 : 1] ?? '-'
  if (path === '-' && (argument ?? flags.selectorFile) === '-') {
    throw new Failure('badInput', 'the selector and the messages cannot both come from standard input')
  }
  const selector = compileAndWarn(await selectorText(argument, flags, terminal), flags.convertStrings, terminal)
  const { names } = selector
  const findMisplaced = misplacedFinder(names)
  const show = showerFor(selector, flags, out)
  let number = 0
  let messages = 0
  let matched = 0
  let bad = 0
  let first: { number: number; explanation: Explanation } | undefined

  for await (const lines of linesOf(chunksOf(path, terminal))) {
    let shown = ''
    for (const raw of lines) {
      number++
      try {
        if (raw instanceof BadLine) throw raw
        // Joined files have a byte-order mark at the start of each.
        const line = raw.charCodeAt(0) === 0xfeff ? raw.slice(1) : raw
        if (line.trim() === '') continue
        const message = parseMessage(line, names)
        const matches = selector.matches(message)
        const misplaced = findMisplaced(message)
        if (misplaced) err.labelled('warning', `on line ${number}, ${misplaced}`)
        messages++
        if (matches) matched++
        first ??= { number, explanation: selector.explain(message) }
        shown += show(line, number, matches, message)
      } catch (error) {
        if (!(error instanceof BadLine)) throw error
        out.write(shown)
        shown = ''
        const problem = `line ${number} of ${sourceName(path)} ${error.message}`
        if (!flags.keepGoing) throw new Failure('badInput', problem)
        err.labelled('error', problem)
        bad++
      }
    }
    out.write(shown)
    await Promise.all([out.flushed(), err.flushed()])
    if (out.broken.aborted) break
  }

  if (flags.count) out.line(flags.json ? toJson({ matched, messages }) : `${matched}`)
  else if (messages + bad === 0) err.labelled('note', `${sourceName(path)} has no messages`)
  else if (matched === 0 && first && !flags.explain) {
    err.labelled('note', `no match in ${counted(messages, 'message')}. On line ${first.number}:`)
    err.line(showExplanation(first.explanation, err))
  }
  return bad > 0 ? Exit.badInput : matched > 0 ? Exit.yes : Exit.no
}

function showerFor(selector: Selector, { explain, json, count }: MatchFlags, out: Output): Show {
  if (count) return () => ''
  if (explain && json) {
    return (_, line, matches, message) => `${toJson({ line, matches, explanation: selector.explain(message) })}\n`
  }
  if (explain) {
    return (_, number, matches, message) =>
      `${out.paint('bold', `line ${number}`)}: ${matches ? 'matches' : 'does not match'}\n` +
      `${showExplanation(selector.explain(message), out)}\n`
  }
  // In valid JSON a tab is only ever white space.
  if (out.isTerminal) return (line, _, matches) => (matches ? `${escaped(line.replaceAll('\t', ' '))}\n` : '')
  return (line, _, matches) => (matches ? `${line}\n` : '')
}
