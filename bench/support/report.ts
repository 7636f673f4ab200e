import { readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus, type } from 'node:os'

export interface Context {
  /** The file named by `--workload`, as an absolute path. */
  workload: string | undefined
}

export interface Report {
  markdown: string
  /** Files that belong beside the page, such as a chart, by name. */
  files?: Record<string, string>
}

/** What a section's module exports as `run`. */
export type Section = (context: Context) => Promise<Report>

/** Three significant digits, with thousands separated. */
export function figure(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 })
}

export function times(ratio: number): string {
  return `${figure(ratio)}x`
}

/** Nanoseconds, in the unit that suits them. */
export function duration(nanoseconds: number): string {
  if (nanoseconds < 1e3) return `${figure(nanoseconds)} ns`
  return nanoseconds < 1e6 ? `${figure(nanoseconds / 1e3)} µs` : `${figure(nanoseconds / 1e6)} ms`
}

/** Milliseconds, in the unit that suits them. */
export function elapsed(milliseconds: number): string {
  return milliseconds < 1e3 ? duration(milliseconds * 1e6) : `${figure(milliseconds / 1e3)} s`
}

export function percent(share: number): string {
  return `${figure(share * 100)}%`
}

export function size(bytes: number): string {
  return Math.abs(bytes) < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`
}

/** A count, with every digit. */
export function exactly(count: number): string {
  return count.toLocaleString('en')
}

/** A figure that has a goal. */
export function judged(text: string, isMet: boolean): string {
  return isMet ? text : `${text} (missed)`
}

/** A Markdown table that also lines up in a terminal. */
export function table(head: string[], rows: (string | number)[][]): string {
  const cells = [head, ...rows].map((row) => row.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)))
  const widths = head.map((_, column) => Math.max(3, ...cells.map((row) => row[column]?.length ?? 0)))
  const line = (row: string[]): string =>
    `| ${widths.map((width, column) => (row[column] ?? '')[column ? 'padStart' : 'padEnd'](width)).join(' | ')} |`
  const rule = widths.map((width, column) => '-'.repeat(width - 1) + (column ? ':' : '-'))
  return [line(head), line(rule), ...cells.slice(1).map(line)].join('\n')
}

export function hardware(): string {
  return `Measured on ${cpus()[0]?.model}, ${availableParallelism()} cores, ${type()}, Node ${process.versions.node}.`
}

/** Replaces what stands between `<!-- bench:name -->` and `<!-- /bench:name -->`. */
export function writeBetweenMarkers(page: URL, name: string, markdown: string): void {
  const [open, close] = [`<!-- bench:${name} -->`, `<!-- /bench:${name} -->`]
  const text = readFileSync(page, 'utf8')
  const [start, end] = [text.indexOf(open), text.indexOf(close)]
  if (start < 0 || end < start) throw new Error(`${page.pathname} has no ${open} and ${close}`)
  writeFileSync(page, `${text.slice(0, start)}${open}\n${markdown}\n${text.slice(end)}`)
}
