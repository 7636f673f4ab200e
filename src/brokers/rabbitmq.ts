import { printName } from '../syntax/printer.ts'
import type { Broker, Translation } from './broker.ts'
import { type Dialect, inList, like, refuse, stringLiteral } from './dialect.ts'
import { typedId } from './ids.ts'
import { standardDialect } from './standard.ts'
import { translate } from './translate.ts'

const FIELDS = new Map([
  ['JMSPriority', 'h.priority'],
  ['JMSTimestamp', 'p.creation_time'],
  ['JMSMessageID', 'p.message_id'],
  ['JMSCorrelationID', 'p.correlation_id'],
])

/** Where these are kept depends on the producer's protocol, or the filter has no way to spell them. */
const UNREADABLE = /^(x-|JMS(Type|DeliveryMode)$|JMSX)|[[\]\p{Cc}\p{Cs}]/u

const spell = (name: string): string =>
  FIELDS.get(name) ?? (UNREADABLE.test(name) ? refuse(`it cannot select on ${printName(name)}`) : `[${name}]`)

const isId = (name: string): boolean => /^JMS(Message|Correlation)ID$/.test(name)

/** The SQL filter of streams. */
function streamDialect(convertStrings: boolean): Dialect {
  // Only two strings, or two numbers, are ordered. An id is text here whatever its AMQP type.
  const isText = (name: string) => isId(name) || `${spell(name)} >= ''`
  const standard = standardDialect(spell, isText, convertStrings)
  return {
    ...standard,
    compare: (name, operator, value) =>
      isId(name) && !convertStrings ? false : standard.compare(name, operator, value),

    isIn(name, values) {
      const typed = isId(name) ? values.map(typedId).filter((id) => id !== undefined) : []
      if (typed.some(([type]) => type !== 'ULONG')) refuse('it holds such an id as bytes')
      return typed.length > 0
        ? inList(spell(name), [...values.map(stringLiteral), ...typed.map(([, number]) => number)])
        : standard.isIn(name, values)
    },

    isLike(name, pattern) {
      if (isId(name)) refuse('its LIKE misses an id that is a number or a UUID')
      // With a `_` or a second `%` it misses values with a line break, and it refuses control characters.
      const isUnusable = (point: number) => point < 32 || point === 127
      if (pattern.length < 3 && !pattern.flat().some(isUnusable)) return standard.isLike(name, pattern)
      const [first = []] = pattern
      const start = first.slice(0, [...first, 0].findIndex(isUnusable))
      return refuse('its LIKE is sound only with one % and no _', like(spell(name), [start, []]))
    },

    size(text) {
      if (text.length > 4096) return Infinity
      const tokens = text.match(/('[^']*')+|\[.*?\]|[\w.]+(?<=E)[-+]\d+|[\w.]+|[<>=]+|\S/g)?.length ?? 0
      return Math.max(tokens / 200, text.length / 4096)
    },
  }
}

export const NOT_A_STREAM: Translation = { exact: false, reason: 'RabbitMQ filters only streams, from 4.2' }
const IGNORED: Translation = { exact: false, reason: 'RabbitMQ runs no selectors over this protocol' }

const isSet = (header: string | undefined): boolean => /^true$/i.test(header ?? '')

export const rabbitmq: Broker = {
  name: 'RabbitMQ',
  protocols: ['stomp', 'amqp-1.0', 'amqp-0-9-1'],
  deadLettersOver: ['stomp', 'amqp-1.0', 'amqp-0-9-1'],
  recognises: ({ product = '' }) => /^RabbitMQ(\/|$)/.test(product),

  translate: (selector, protocol) =>
    protocol === 'amqp-1.0' ? translate(selector, rabbitmq.name, streamDialect(selector.convertStrings)) : IGNORED,

  // It accepts a JMS selector and delivers everything.
  verbatim: () => ({ verdict: 'superset' }),
  storedSelector: () => 'none',

  // Subscribers share a queue that they name alike, or that is named after a durable subscription's id.
  isPrivate(destination) {
    const { protocol, name, headers = {} } = destination
    if (protocol === 'amqp-0-9-1' || 'x-queue-name' in headers || rabbitmq.isDurable(destination)) return false
    return (protocol === 'stomp' ? /^\/(topic|exchange|temp-queue)\// : /^\/topic\//).test(name)
  },
  isDurable: ({ headers = {}, durable = false }) => durable || isSet(headers.durable) || isSet(headers.persistent),
}
