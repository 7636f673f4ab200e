import { figure } from './report.ts'

export interface Bar {
  label: string
  value: number
  ours: boolean
}

const WIDTH = 760
const LABELS = 230
const ROW = 30
const TOP = 48

/** A horizontal bar chart as SVG, shortest bar first, on its own background so that it reads in any theme. */
export function barChart(title: string, unit: string, bars: Bar[]): string {
  const height = TOP + bars.length * ROW + 12
  const scale = (WIDTH - LABELS - 80) / Math.max(...bars.map((bar) => bar.value))
  const rows = bars
    .toSorted((a, b) => a.value - b.value)
    .map(({ label, value, ours }, at) => {
      const [y, length] = [TOP + at * ROW, Math.round(value * scale)]
      return `  <g font-weight="${ours ? 600 : 400}">
    <text x="${LABELS - 10}" y="${y + 15}" text-anchor="end">${label}</text>
    <rect x="${LABELS}" y="${y}" width="${length}" height="20" rx="2" fill="${ours ? '#1f6feb' : '#afb8c1'}"/>
    <text x="${LABELS + length + 8}" y="${y + 15}">${figure(value)} ${unit}</text>
  </g>`
    })
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img" font-family="sans-serif" font-size="14" fill="#1f2328">
  <title>${title}</title>
  <rect width="${WIDTH}" height="${height}" rx="6" fill="#fff"/>
  <text x="16" y="28" font-size="16" font-weight="600">${title}</text>
${rows.join('\n')}
</svg>
`
}
