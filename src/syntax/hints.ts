import { printString } from './printer.ts'
import type { Fault } from './scanner.ts'

type Replacement = string | ((found: string, ...groups: string[]) => string)

function asComparisons(_: string, name: string, not: string, list: string): string {
  const terms = list.split(',').map((item) => `${name} ${not ? '<>' : '='} ${item.trim()}`)
  return `(${terms.join(not ? ' AND ' : ' OR ')})`
}

function unescapeXml(text: string): string {
  return text.replace(/&(lt|gt|apos|quot);/g, (_, name) => `<>'"`.charAt('lgaq'.indexOf(name[0])))
}

/** Each pattern is tried at the places that a fault names. The first that covers the fault explains it. */
const MISTAKES: [pattern: RegExp, advice: string, replacement: Replacement, only?: Fault['code']][] = [
  [/^=+\s*NULL\b/i, 'Use IS NULL', ' IS NULL'],
  [/^(<>|!=+)\s*NULL\b/i, 'Use IS NOT NULL', ' IS NOT NULL'],
  [/^!=+/, 'Use <> for "not equal"', '<>'],
  [/^==+/, 'Use = for "equal"', '='],
  [/^=([<>])/, 'Put = last', '$1='],
  [/^(&amp;&amp;|&&)/, 'Use AND', ' AND '],
  [/^\|\|/, 'Use OR', ' OR '],
  [/^!/, 'Use NOT', ' NOT '],
  [/^&(lt|gt|apos|quot);.*/s, 'Undo the XML escaping', unescapeXml],
  [/^((--|\/\/)[^\n]*|\/\*.*?(\*\/|$))/s, 'Remove the comment', ' '],
  [/^(?! )[\p{Z}\v]/u, 'Use a plain space for the invisible character', ' '],
  [/^[\p{Cc}\p{Cf}]+/u, 'Remove the invisible character', '', 'SELECTOR_CHARACTER'],
  [/^["“„]([^"“”]*)["“”](?!")|^[‘’`](.*?)[‘’`']/, 'Use plain single quotes', (_, a, b) => printString(a ?? b)],
  [/^(WHERE|AND|OR)\s+([^\s=<>])/i, 'Remove the leading word', '$2'],
  [/^[\p{L}_$][\p{L}\w$]*([-.][\p{L}\w$]+)+/u, 'Put such a name in double quotes', '"$&"'],
  [/^(\S+)\s+(NOT\s+)?IN\s*\(([-\d\s.,]*\d\s*)\)/i, 'IN takes only strings; compare numbers', asComparisons],
  [
    /^'(\d{4}-\d\d-\d\d[^']*)'/,
    'Compare dates as milliseconds',
    (found, date = '') => `${Date.parse(date) + 1 ? Date.parse(date) : found}`,
    'SELECTOR_TYPE',
  ],
  [/^'(-?[1-9][\d.]*|0)'/, 'Write numbers without quotes', '$1', 'SELECTOR_TYPE'],
  [/^('[^']*?)(\s(AND|OR)\s[^']*('\w|$))/i, 'Close the quote', "$1'$2"],
  [/^(['"]).*/s, 'Close the quote', '$&$1', 'SELECTOR_UNCLOSED_QUOTE'],
  [/^('[^']*?)\\?'(\p{L}[^']*')/u, 'Double a quote inside a string', "$1''$2"],
]

/** How far a pattern may look, which bounds its cost. */
const WINDOW = 2000

/** Joins two pieces of text without doubling a space. */
function splice(before: string, after: string): string {
  return before + (before.endsWith(' ') ? after.replace(/^ /, '') : after)
}

/** What to do about a fault, and the text with that one mistake mended. */
export function correct(text: string, { code, places }: Fault): [advice: string, corrected: string] | undefined {
  if (code.includes('TOO')) return undefined
  for (const [pattern, advice, replacement, only = code] of MISTAKES) {
    for (const place of places) {
      const [found] = (only === code && pattern.exec(text.slice(place, place + WINDOW))) || []
      if (!found || place + found.length <= places[0]) continue
      const mended = splice(text.slice(0, place), found.replace(pattern, replacement as string))
      return [advice, splice(mended, text.slice(place + found.length))]
    }
  }
  return undefined
}
