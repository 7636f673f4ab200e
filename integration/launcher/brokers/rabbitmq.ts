import { join } from 'node:path'
import { installRabbitmq, rabbitmqVersion } from '../install/rabbitmq.ts'
import { freePort } from '../ports.ts'
import { host, type Ports, password, type Recipe, username } from '../recipe.ts'

const plugins = '[rabbitmq_stomp,rabbitmq_web_stomp].\n'
const noBusyWaiting = '+sbwt none +sbwtdcpu none +sbwtdio none'

export const rabbitmq: Recipe<'webSocket'> = {
  title: 'RabbitMQ',
  needs: 'micromamba (https://mamba.readthedocs.io), or RabbitMQ 4.2 and its Erlang on the PATH',
  image: {
    name: `rabbitmq:${rabbitmqVersion}`,
    ports: { stomp: 61613, amqp: 5672, webSocket: 15674 },
    environment: { RABBITMQ_DEFAULT_USER: username, RABBITMQ_DEFAULT_PASS: password },
    files: { '/etc/rabbitmq/enabled_plugins': plugins },
  },
  webSocket: (ports) => ({ port: ports.webSocket, path: '/ws' }),
  async command(ports, directory, progress) {
    const { server, path } = await installRabbitmq(progress)
    const inherited = Object.entries(process.env).filter(([name]) => !/^(RABBITMQ|ERL)_/.test(name))
    return {
      // Left to itself, Erlang would start its port mapper as a daemon that outlives the broker.
      argv: ['/bin/sh', '-c', 'epmd & exec "$0"', server],
      files: { enabled_plugins: plugins, 'rabbitmq.conf': configuration(ports) },
      env: {
        ...Object.fromEntries(inherited),
        PATH: path,
        HOME: directory,
        ERL_EPMD_ADDRESS: host,
        ERL_EPMD_PORT: String(await freePort()),
        RABBITMQ_DIST_PORT: String(await freePort()),
        RABBITMQ_NODENAME: 'rabbit@localhost',
        RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: `${noBusyWaiting} -start_epmd false`,
        RABBITMQ_LOGS: '-',
        // Every path is named, so that nothing is taken from a RabbitMQ installed on this machine.
        RABBITMQ_CONFIG_FILE: join(directory, 'rabbitmq.conf'),
        RABBITMQ_ADVANCED_CONFIG_FILE: join(directory, 'advanced.config'),
        RABBITMQ_CONF_ENV_FILE: join(directory, 'rabbitmq-env.conf'),
        RABBITMQ_ENABLED_PLUGINS_FILE: join(directory, 'enabled_plugins'),
        RABBITMQ_MNESIA_BASE: join(directory, 'data'),
        RABBITMQ_LOG_BASE: join(directory, 'log'),
      },
    }
  },
}

function configuration(ports: Ports<'webSocket'>): string {
  return `default_user = ${username}
default_pass = ${password}
listeners.tcp.1 = ${host}:${ports.amqp}
stomp.listeners.tcp.1 = ${host}:${ports.stomp}
web_stomp.tcp.ip = ${host}
web_stomp.tcp.port = ${ports.webSocket}
distribution.listener.interface = ${host}
`
}

/** RabbitMQ, set to import these definitions as it starts. */
export function rabbitmqWith(definitions: object): Recipe<'webSocket'> {
  const { users = [], vhosts = [], permissions = [] } = definitions as Record<string, object[]>
  // A broker that has definitions to import creates no default user or virtual host.
  const text = JSON.stringify({
    ...definitions,
    users: [...users, { name: username, password, tags: ['administrator'] }],
    vhosts: [{ name: '/' }, ...vhosts],
    permissions: [...permissions, { user: username, vhost: '/', configure: '.*', write: '.*', read: '.*' }],
  })
  const importing = (path: string) =>
    `definitions.import_backend = local_filesystem\ndefinitions.local.path = ${path}\n`
  const inImage = '/etc/rabbitmq/definitions.json'
  const files = { [inImage]: text, '/etc/rabbitmq/conf.d/20-definitions.conf': importing(inImage) }
  return {
    ...rabbitmq,
    image: { ...rabbitmq.image, files: { ...rabbitmq.image.files, ...files } },
    async command(ports, directory, progress) {
      const command = await rabbitmq.command(ports, directory, progress)
      command.files['definitions.json'] = text
      command.files['rabbitmq.conf'] += importing(join(directory, 'definitions.json'))
      return command
    },
  }
}
