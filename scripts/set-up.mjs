// Runs `npm ci` unless node_modules already holds what the lock file says. Plain JavaScript: nothing is installed yet.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const packagesOf = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {})

// npm writes this file last, so an interrupted install does not count.
const installed = packagesOf('node_modules/.package-lock.json')
const isStale = Object.entries(packagesOf('package-lock.json')).some(
  ([path, { version, optional }]) => path && !optional && installed[path]?.version !== version,
)

if (isStale) {
  console.error('Installing dependencies: npm ci')
  const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund', { shell: true, stdio: 'inherit' })
  process.exitCode = status ?? 1
}
