import { printName } from '../syntax/printer.ts'
import { isJavaName } from './activemq/dialect.ts'
import type { Broker } from './broker.ts'
import { refuse } from './dialect.ts'
import { standardDialect } from './standard.ts'
import { translate } from './translate.ts'

/** Brokers differ on what these hold, and quoted names are not standard. */
const spell = (name: string): string =>
  isJavaName(name) && !/^JMS(MessageID|X|Expiration|Redelivered|Destination|ReplyTo)/.test(name)
    ? name
    : refuse(`brokers differ on ${printName(name)}`)

/** Any server that we have no tests for. It is offered standard text over AMQP 1.0, and is never relied on to run it. */
export const unknown: Broker = {
  name: 'an unknown broker',
  protocols: ['stomp', 'amqp-1.0', 'amqp-0-9-1'],
  deadLettersOver: ['amqp-1.0', 'amqp-0-9-1'],
  recognises: () => true,

  translate(selector, protocol) {
    const inexact = {
      exact: false,
      reason: 'this broker is not known to run selectors, so the client checks each delivery',
    }
    if (protocol !== 'amqp-1.0') return inexact
    const standard = standardDialect(spell, (name) => `${spell(name)} LIKE '%'`, selector.convertStrings)
    const { text } = translate(selector, unknown.name, { ...standard, size: (text) => text.length / 10_000 })
    return text ? { text, ...inexact } : inexact
  },

  verbatim: () => ({ verdict: 'superset' }),
  storedSelector: () => 'none',
  isPrivate: () => false,
  isDurable: ({ durable = false }) => durable,
}
