import { counted, escaped, type Output, type Style } from '../terminal.ts'
import type { Outcome, Way } from './trial.ts'

export type Result = { selector: string; about?: string | undefined } & Record<Way, Outcome>

const WAYS: Record<Way, string> = { asTyped: 'As typed', library: 'Through jms-selector' }
const WHERE = { broker: 'in the broker', client: 'in the client', both: 'in broker and client' }

export const rightCount = (results: Result[], way: Way): number =>
  results.filter((result) => result[way].verdict === 'right').length

function cell({ verdict, where, missed = [], extra = [] }: Outcome): [Style, string] {
  if (verdict === 'right') return ['green', where ? `right, ${WHERE[where]}` : 'right']
  if (verdict !== 'wrong') return ['red', verdict]
  const faults = [missed.length > 0 && `misses ${missed.length}`, extra.length > 0 && `${extra.length} too many`]
  return ['red', faults.filter(Boolean).join(', ')]
}

function detail({ verdict, missed = [], extra = [], reason }: Outcome): string | undefined {
  if (verdict !== 'wrong') return reason
  return [...missed.map((label) => `missed ${label}`), ...extra.map((label) => `delivered ${label}`)].join('; ')
}

export function showReport(results: Result[], out: Output): void {
  const titleOf = ({ selector, about }: Result) => (about ? `${selector}  (${about})` : selector)
  const rows: [Style | undefined, string][][] = [
    ['Selector', WAYS.asTyped, WAYS.library].map((heading) => ['bold', heading]),
    ...results.map((result): (typeof rows)[0] => [
      [undefined, titleOf(result)],
      cell(result.asTyped),
      cell(result.library),
    ]),
  ]
  const widths = [0, 1].map((column) => Math.max(...rows.map((row) => row[column]?.[1].length ?? 0)) + 2)
  for (const row of rows) {
    const cells = row.map(([style, text], column) => [style, text.padEnd(widths[column] ?? 0)] as const)
    out.line(cells.map(([style, text]) => (style ? out.paint(style, text) : text)).join(''))
  }

  for (const way of ['asTyped', 'library'] as const) {
    const score = `${rightCount(results, way)} of ${counted(results.length, 'selector')} right`
    out.line(`\n${out.paint('bold', `${WAYS[way]}:`)} ${score}`)
    for (const result of results) {
      const text = detail(result[way])
      if (text) out.line(`  ${result.selector}: ${out.paint('dim', escaped(text))}`)
    }
  }
}
