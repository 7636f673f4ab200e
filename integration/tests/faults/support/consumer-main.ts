// A consumer in a process of its own. It reports in lines of JSON, and closes its client when its input ends.
import { writeSync } from 'node:fs'
import { startConsumer } from './consumer.ts'
import type { ProcessSpec, Report } from './consumer-process.ts'

const { rejects = [], ...spec }: ProcessSpec = JSON.parse(process.argv[2] as string)

// Written before the acknowledgement, so that a kill cannot come between the two in the other order.
const report = (line: Report) => writeSync(3, `${JSON.stringify(line)}\n`)

const consumer = startConsumer(spec, {
  async handle({ body, ack }) {
    if (rejects.includes(body)) throw new Error(`The handler of ${body} rejected`)
    report({ handled: body })
    ack()
  },
  planned: (plan) => report({ plan }),
  failed: (error) => report({ failure: String(error) }),
})

process.on('unhandledRejection', (error) => report({ rejection: String(error) }))
setInterval(() => report({ held: consumer.counters()?.held ?? 0 }), 50).unref()
process.stdin.on('end', () => consumer.close()).resume()
