import { Failure } from '../exit.ts'
import { PROTOCOL_NAMES } from '../protocols.ts'
import { type Address, PASSWORD_VARIABLE } from './address.ts'

const NETWORK_PROBLEMS: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there',
  ENOTFOUND: 'there is no such host',
  EAI_AGAIN: 'the host name could not be looked up',
  EHOSTUNREACH: 'there is no route to the host',
  ENETUNREACH: 'there is no route to the host',
  EPROTO: 'the port does not speak TLS',
  ERR_SSL_WRONG_VERSION_NUMBER: 'the port does not speak TLS',
}

const LOGIN_REFUSAL = /unauthori[sz]ed|access.refused|authenticat|bad connect|password|validate user|sasl|mechanism/i

const OTHER_AMQP = { stomp: '', 'amqp-1.0': ' For 0-9-1, add --amqp 0-9-1', 'amqp-0-9-1': ' For 1.0, add --amqp 1.0' }

/** One line for what a client library, the system or the broker said while connecting. */
export function cannotConnect(address: Address, said: string, code: string): Failure {
  const { shown, username, password, vhost } = address
  if (LOGIN_REFUSAL.test(said)) {
    const what = `${username ? `the login of ${username}` : 'a login with no user'}${vhost ? ` to the virtual host ${vhost}` : ''}`
    const cure = password ? '' : `. Give user:password@ in the URL, or --user and ${PASSWORD_VARIABLE}`
    return new Failure('broker', `${shown} refused ${what}${cure}`)
  }
  const cause = `${(password ? said.replaceAll(password, '***') : said).trim()}. ${advice(address, said, code)}`
  return new Failure('broker', `cannot connect to ${shown}: ${NETWORK_PROBLEMS[code] ?? cause}`)
}

function advice({ protocol, vhost }: Address, said: string, code: string): string {
  if (/SELF_SIGNED|UNABLE_TO/.test(code)) return 'To trust a private authority, set NODE_EXTRA_CA_CERTS'
  if (code.includes('CERT')) return "Check the host name and the broker's certificate"
  if (said.includes('response: 404')) return "Is that its WebSocket's path? RabbitMQ's is /ws"
  // RabbitMQ hangs up without a word.
  if (vhost) return `Does it have the virtual host ${vhost}, and may this user use it?`
  return `Is that its ${PROTOCOL_NAMES[protocol]} port?${OTHER_AMQP[protocol]}`
}
