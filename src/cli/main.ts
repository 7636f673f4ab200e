#!/usr/bin/env node
import { run } from './program.ts'

const { stdout, stderr, env } = process
const interruption = new AbortController()

const code = await run(process.argv.slice(2), {
  stdin: () => process.stdin,
  stdout,
  stderr,
  env,
  cwd: process.cwd(),
  trapInterrupts() {
    // npx passes on a Ctrl-C that the terminal has already delivered, so a second one must not cut the clean-up short.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => interruption.abort(signal))
    return interruption.signal
  },
})

// A silent broker's socket would keep the process alive.
process.exit(code)
