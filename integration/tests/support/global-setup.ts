import { readFile } from 'node:fs/promises'
import type { TestProject } from 'vitest/node'
import { type Roster, startBrokers } from './start-brokers.ts'

declare module 'vitest' {
  interface ProvidedContext {
    roster: Roster
  }
}

/** Starts the brokers once for all live tests, unless JMS_SELECTOR_BROKERS names the file of running ones. */
export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const file = process.env.JMS_SELECTOR_BROKERS
  if (file) {
    project.provide('roster', JSON.parse(await readFile(file, 'utf8')))
    return
  }
  const { roster, stop } = await startBrokers()
  project.provide('roster', roster)
  return stop
}
