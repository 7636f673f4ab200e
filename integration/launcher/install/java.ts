import { createHash } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Missing } from '../errors.ts'
import type { Progress } from '../recipe.ts'
import { cached } from './cache.ts'
import { runTool } from './tool.ts'

export const javaNeeds = 'a JDK, 17 or later, and Maven (apt install default-jdk-headless maven, or brew install maven)'

const logger = 'org.slf4j:slf4j-simple:2.0.17'
const copyDependencies = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies'
const quickStart = ['-Xmx1g', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData']

/**
 * The command, up to the name of a source file, that runs Java with these `group:artifact:version`
 * and their dependencies. They come through `mvn`, so the user's mirror and proxy apply.
 */
export async function javaWith(name: string, artifacts: string[], progress: Progress): Promise<string[]> {
  const java = await findJdk(progress)
  const pom = pomFor([logger, ...artifacts])
  const digest = createHash('sha256').update(pom).digest('hex').slice(0, 8)
  const jars = await cached(`${name}-${digest}`, async (directory) => {
    progress('downloading with Maven, the first time only')
    const file = join(directory, 'pom.xml')
    await writeFile(file, pom)
    await runTool(
      'mvn',
      ['-B', '-f', file, copyDependencies, '-DoutputDirectory=.', '-DincludeScope=runtime'],
      progress,
    )
  })
  return [java, ...quickStart, '-Djava.net.preferIPv4Stack=true', '-cp', join(jars, '*')]
}

async function findJdk(progress: Progress): Promise<string> {
  const java = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java'
  const compilerVersion = /^jdk\.compiler@(\d+)/m.exec(await runTool(java, ['--list-modules'], progress))?.[1]
  if (Number(compilerVersion ?? 0) < 17) throw new Missing(`${java} is not a JDK of version 17 or later.`)
  return java
}

function pomFor(artifacts: string[]): string {
  const coordinates = (artifact: string) => {
    const [group, id, version] = artifact.split(':')
    return `<groupId>${group}</groupId><artifactId>${id}</artifactId><version>${version}</version>`
  }
  return `<project>
  <modelVersion>4.0.0</modelVersion>${coordinates('jms-selector:download:1')}
  <dependencies>${artifacts.map((artifact) => `<dependency>${coordinates(artifact)}</dependency>`).join('')}</dependencies>
</project>`
}
