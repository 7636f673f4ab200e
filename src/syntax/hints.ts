import { printString } from './printer.ts'
import type { Fault } from './scanner.ts'

type Replacement = string | ((found: string, ...groups: string[]) => string)

/** Each pattern is tried at the places that a fault names. The first that reaches the fault explains it. */
const MISTAKES: [pattern: RegExp, advice: string, replacement: Replacement][] = [
  [/^(=|<>|!=)=* *NULL\b/i, 'Use IS [NOT] NULL', (_, operator) => (operator === '=' ? ' IS NULL' : ' IS NOT NULL')],
  [/^!==?/, 'Use <>', '<>'],
  [/^===?/, 'Use =', '='],
  [/^=([<>])/, 'Put = last', '$1='],
  [/^(&amp;&amp;|&&)/, 'Use AND', ' AND '],
  [/^\|\|/, 'Use OR', ' OR '],
  [/^!/, 'Use NOT', ' NOT '],
  [
    /^(&(lt|gt|apos|quot);)+/,
    'Undo the XML escaping',
    (found) => found.replace(/&(.)\w+;/g, (_, x) => `<>'"`.charAt('lgaq'.indexOf(x))),
  ],
  [/^(--|\/\/).*|^\/\*.*?\*\//m, 'Remove the comment', ' '],
  [/^[\p{Z}\v]+/u, 'Use a plain space', ' '],
  [/^[\p{Cc}\p{Cf}]+/u, 'Remove the invisible character', ''],
  [/^["“„]([^"“”]*)["“”]|^[‘’`](.*?)[‘’`']/, 'Put strings in plain single quotes', (_, a, b) => printString(a ?? b)],
  [/^(WHERE|AND|OR)\s+(?![\s=<>])/i, 'Remove the leading word', ''],
  [/^[\p{L}_$][\p{L}\w$]*([-.:][\p{L}\w$]+)+/u, 'Put such a name in double quotes', '"$&"'],
  [
    /^(\S+)\s+(NOT\s+)?IN\s*\(([-\d\s.,]*\d\s*)\)/i,
    'IN takes only strings; compare numbers',
    (_, name, not, list = '') => {
      const terms = list.split(',').map((item) => `${name} ${not ? '<>' : '='} ${item.trim()}`)
      return `(${terms.join(not ? ' AND ' : ' OR ')})`
    },
  ],
  [/^'(\d{4}-\d\d-\d\d[^']*)'/, 'Compare dates as milliseconds', (_, date = '') => `${Date.parse(date)}`],
  [/^'(-?[1-9][\d.]*|0)'/, 'Write numbers without quotes', '$1'],
  [/^('(?:[^']|'')*?)(?=\s+(AND|OR)\s|\s*$)/i, 'Close the quote', "$1'"],
  [/^('[^']*?)\\?'(?=\p{L}[^']*')/u, 'Double a quote inside a string', "$1''"],
]

const WINDOW = 2000

/** What to do about a fault, and the text with that one mistake mended. */
export function correct(text: string, { code, places }: Fault): [advice: string, corrected: string] | undefined {
  for (const [pattern, advice, replacement] of MISTAKES) {
    for (const place of places) {
      const [found] = pattern.exec(text.slice(place, place + WINDOW)) ?? []
      if (found === undefined || !text.startsWith(found, place) || code.startsWith('SELECTOR_TOO')) continue
      if (place + found.length < places[0]) continue
      const mended = text.slice(place, place + WINDOW).replace(pattern, replacement as string)
      return [advice, text.slice(0, place) + mended + text.slice(place + WINDOW)]
    }
  }
  return undefined
}
