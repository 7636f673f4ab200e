// Keeps the brokers running between test runs: tsx scripts/brokers.ts FILE
import { rmSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { program } from 'commander'
import { startBrokers } from '../integration/tests/support/start-brokers.ts'

program.argument('<file>', 'where to write how to reach the brokers, as JSON').parse()
const file = resolve(program.processedArgs[0])

const { roster } = await startBrokers()
await writeFile(file, `${JSON.stringify(roster, null, 2)}\n`)
console.log(`Running until Ctrl-C. For the tests to use these brokers:\n  export JMS_SELECTOR_BROKERS=${file}`)

process.on('exit', () => rmSync(file, { force: true }))
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit())
// The brokers do not keep a process alive.
setInterval(() => {}, 2 ** 30)
