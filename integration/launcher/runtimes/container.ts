import { setTimeout as sleep } from 'node:timers/promises'
import type { ContainerRuntimeClient } from 'testcontainers'
import { Missing } from '../errors.ts'
import { withProgress } from '../install/progress.ts'
import { host, type Image, type Instance, type Ports, type Progress } from '../recipe.ts'

type Testcontainers = typeof import('testcontainers')

/** Runs the broker through Testcontainers, whose reaper removes it when this process is gone. */
export async function startContainer(image: Image, ports: Ports, progress: Progress): Promise<Instance> {
  const testcontainers = await import('testcontainers').catch(
    missing('the npm package testcontainers is not installed'),
  )
  const engine = await testcontainers.getContainerRuntimeClient().catch(missing('no container engine answers'))
  if (![host, 'localhost'].includes(engine.info.containerRuntime.host)) {
    throw new Missing("the container engine's ports are not on this machine's loopback.")
  }
  await pull(testcontainers, engine, image.name, progress)

  const published = Object.entries(image.ports).map(([listener, container]) => ({
    container,
    host: ports[listener as keyof Ports] as number,
  }))
  let id = ''
  class BrokerContainer extends testcontainers.GenericContainer {
    // Testcontainers has no public way to say either: it publishes on every interface, and stops gently.
    protected override async beforeContainerCreated() {
      for (const [binding] of Object.values<[{ HostIp: string }]>(this.hostConfig.PortBindings)) binding.HostIp = host
      this.createOpts.StopSignal = 'SIGKILL'
    }
    protected override async containerCreated(containerId: string) {
      id = containerId
    }
  }
  try {
    await new BrokerContainer(image.name)
      .withExposedPorts(...published)
      .withEnvironment(image.environment ?? {})
      .withCopyContentToContainer(Object.entries(image.files ?? {}).map(([target, content]) => ({ target, content })))
      // The caller waits, by speaking the broker's protocols.
      .withWaitStrategy(testcontainers.Wait.forAll([]))
      .start()
    return instanceOf(engine, id)
  } catch (cause) {
    if (!id) throw cause
    // A container that exits at once is reported as a port problem, and left behind.
    const failed = instanceOf(engine, id)
    const log = await failed.log().finally(failed.stop)
    throw new Error(`${(cause as Error).message}. Its log:\n${log}`, { cause })
  }
}

function instanceOf(engine: ContainerRuntimeClient, containerId: string): Instance {
  const container = engine.container.getById(containerId)
  return {
    containerId,
    isRunning: async () => (await container.inspect()).State.Running,
    async log() {
      const chunks: string[] = []
      const stream = (await engine.container.logs(container)).on('data', (chunk) => chunks.push(chunk))
      // The stream follows the container, so it may never end.
      await sleep(1000)
      stream.destroy()
      return chunks.join('')
    },
    restart: () => container.restart(),
    stop: () => container.remove({ force: true, v: true }),
  }
}

async function pull(
  testcontainers: Testcontainers,
  engine: ContainerRuntimeClient,
  image: string,
  progress: Progress,
): Promise<void> {
  const name = testcontainers.ImageName.fromString(image)
  if (!(await engine.image.exists(name))) {
    await withProgress(engine.image.pull(name), progress, () => `pulling ${image}`).catch(
      missing(`${image} could not be pulled`),
    )
  }
  await testcontainers.getReaper(engine).catch(missing("Testcontainers' reaper did not start"))
}

function missing(problem: string): (cause: Error) => never {
  return (cause) => {
    throw new Missing(`${problem} (${cause.message.trim().split('\n')[0]}).`, { cause })
  }
}
