import type { Protocol } from '../../brokers/broker.ts'
import { Failure } from '../exit.ts'
import type { Host } from '../terminal.ts'
import { isInstalled } from './libraries.ts'

export interface ConnectFlags {
  amqp?: '1.0' | '0-9-1'
  user?: string
  vhost?: string
  connectTimeout: number
}

export interface Address {
  protocol: Protocol
  host: string
  port: number
  isSecure: boolean
  /** The URL without its login, for a WebSocket. */
  webSocketUrl: string | undefined
  vhost: string | undefined
  username: string | undefined
  password: string | undefined
  /** The only form in which the URL is ever shown. */
  shown: string
  /** How long to wait for each answer from the broker, in seconds. */
  patience: number
  /** Where to look for the client library. */
  cwd: string
}

export const PASSWORD_VARIABLE = 'JMS_SELECTOR_PASSWORD'

const DEFAULT_PORTS: Record<string, number> = {
  'ws:': 80,
  'wss:': 443,
  'stomp:': 61613,
  'stomps:': 61614,
  'amqp:': 5672,
  'amqps:': 5671,
}

const badUrl = (problem: string) => new Failure('badInput', `the broker's URL ${problem}`)

const malformed = () =>
  badUrl(
    'is malformed. Write scheme://user:password@host:port, with any / ? # % in the password percent-encoded, ' +
      `or put the password in ${PASSWORD_VARIABLE}`,
  )

function decoded(part: string): string | undefined {
  try {
    return decodeURIComponent(part) || undefined
  } catch {
    throw malformed()
  }
}

/** No error quotes the text, since any part of a malformed URL may be the password. */
export function toAddress(text: string, flags: ConnectFlags, { env, cwd }: Pick<Host, 'env' | 'cwd'>): Address {
  if (!/^\s*(ws|stomp|amqp)s?:\/\//i.test(text)) {
    throw badUrl('must start with ws://, wss://, stomp://, stomps://, amqp:// or amqps://')
  }
  if (!URL.canParse(text)) throw malformed()
  const url = new URL(text)
  // With a bare / ? or # in the password, the user's name would be taken for the host.
  if (!url.hostname || url.hash || `${url.pathname}${url.search}`.includes('@')) throw malformed()

  const isAmqp = url.protocol.startsWith('amqp')
  const isWebSocket = url.protocol.startsWith('ws')
  if (flags.amqp && !isAmqp) throw new Failure('badInput', '--amqp needs an amqp:// or amqps:// URL')
  const port = Number(url.port || DEFAULT_PORTS[url.protocol])
  const username = flags.user ?? decoded(url.username)
  const password = decoded(url.password) ?? (env[PASSWORD_VARIABLE] || undefined)
  if (password && !username) {
    throw new Failure('badInput', 'there is a password but no user. Write user@ before the host, or give --user')
  }
  return {
    protocol: isAmqp ? `amqp-${flags.amqp ?? defaultAmqp(cwd)}` : 'stomp',
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port,
    isSecure: /^(wss|stomps|amqps):/.test(url.protocol),
    webSocketUrl: isWebSocket ? `${url.origin}${url.pathname}${url.search}` : undefined,
    vhost: flags.vhost ?? (isWebSocket ? undefined : decoded(url.pathname.slice(1))),
    username,
    password,
    shown: `${url.protocol}//${url.hostname}:${port}`,
    patience: flags.connectTimeout,
    cwd,
  }
}

/** Every known broker speaks 1.0, but a project that has only amqplib does not. */
const defaultAmqp = (cwd: string) => (isInstalled('amqplib', cwd) && !isInstalled('rhea', cwd) ? '0-9-1' : '1.0')
