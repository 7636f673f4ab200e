import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import type { JmsMessage } from '../../src/index.ts'

export const JVM_ENGINES = { artemis: 'Artemis 2.57.0 (JVM)', classic: 'Classic 6.3.3 (JVM)' }

/** For each engine, the best iteration's nanoseconds for each call of the benchmark method. */
export type JvmTimes = Record<keyof typeof JVM_ENGINES, number[]>

interface JmhResult {
  params: { engine: keyof JvmTimes }
  primaryMetric: { rawData: number[][] }
}

const source = (name: string): string => fileURLToPath(new URL(`jvm/${name}`, import.meta.url))

async function runJmh(files: Record<string, string[]>, options: string[]): Promise<JvmTimes | undefined> {
  const tools = await Promise.all(['mvn', 'javac'].map((tool) => execa(tool, ['--version'], { reject: false })))
  if (tools.some((tool) => tool.failed)) {
    console.error('Leaving out Artemis and Classic: they need Maven and a JDK, 17 or later, on the PATH.')
    return undefined
  }
  const cwd = await mkdtemp(join(tmpdir(), 'jms-selector-jmh-'))
  try {
    const run = execa({ cwd })
    for (const [name, lines] of Object.entries(files)) await writeFile(join(cwd, name), lines.join('\n'))
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath'
    await run`mvn -q -B -f ${source('pom.xml')} ${goal} -Dmdep.outputFile=${join(cwd, 'classpath')}`
    const classpath = `${await readFile(join(cwd, 'classpath'), 'utf8')}${delimiter}.`
    await run`javac -cp ${classpath} -processorpath ${classpath} -d . ${source('SelectorBenchmark.java')}`
    await run`java -cp ${classpath} org.openjdk.jmh.Main ${options} -f 1 -foe true -rf json -rff results.json`
    const results: JmhResult[] = JSON.parse(await readFile(join(cwd, 'results.json'), 'utf8'))
    const times: JvmTimes = { artemis: [], classic: [] }
    for (const { params, primaryMetric } of results)
      times[params.engine].push(Math.min(...primaryMetric.rawData.flat()))
    return times
  } finally {
    await rm(cwd, { recursive: true })
  }
}

function toLine({ headers, properties }: JmsMessage): string {
  return Object.entries({ ...headers, ...properties })
    .filter(([, value]) => value != null)
    .flatMap(([name, value]) => [name, value === (Number(value) | 0) ? 'int' : typeof value, value])
    .join('\t')
}

/** Times a pass over all the messages for each selector. JMH fails unless the engines count `matches` too. */
export function evaluateOnJvm(selectors: string[], messages: JmsMessage[], matches: number[]) {
  const files = { 'selectors.txt': selectors, 'messages.tsv': messages.map(toLine), 'matches.txt': matches.map(String) }
  return runJmh(files, `evaluate -p line=${[...selectors.keys()]} -wi 4 -w 200ms -i 10 -r 50ms`.split(' '))
}

/** Times one pass that compiles all the selectors. */
export function compileOnJvm(selectors: string[]) {
  return runJmh({ 'selectors.txt': selectors }, 'compileAll -wi 4 -w 1s -i 10 -r 200ms'.split(' '))
}
