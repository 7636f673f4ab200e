import type { Consumer } from './stage.ts'

export interface Run {
  broker: string
  client: string
  consumers: Consumer[]
  failure?: Error
}

/** One scenario's selectors, then a row for each run: who got what, where it was filtered, and why. */
export function report(title: string, runs: Run[]): string {
  const [cast = []] = runs.map(({ consumers }) => consumers).sort((a, b) => b.length - a.length)
  const selectors = cast.filter(({ selector }) => selector).map(({ name, selector }) => [`${name}:`, String(selector)])
  const heading = ['', 'Broker', 'Client', ...cast.map(({ name }) => name), 'Filtered in', 'Why']
  const rows = runs.map(({ broker, client, consumers, failure }) => {
    const plans = consumers.filter(({ selector }) => selector).map(({ plan }) => plan)
    return [
      failure ? '✗' : '✓',
      broker,
      client,
      ...cast.map((_, column) => consumers[column]?.got.join(' ') || '-'),
      distinct(plans.map(({ where }) => where)),
      distinct(plans.map(({ reason }) => reason)),
    ]
  })
  const failures = runs.flatMap(({ broker, client, failure }) =>
    failure ? `✗ ${client} on ${broker}: ${failure.message}` : [],
  )
  return ['', title, ...aligned(selectors), '', ...aligned([heading, ...rows]), ...failures].join('\n')
}

const distinct = (texts: string[]) => [...new Set(texts)].join('; ')

function aligned(rows: string[][]): string[] {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  return rows.map((row) => `  ${row.map((cell, column) => cell.padEnd(widthOf(column))).join('  ')}`.trimEnd())
}
