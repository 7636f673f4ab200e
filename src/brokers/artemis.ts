import { printName } from '../syntax/printer.ts'
import { activemqDialect, type Flavour, isJavaName, readsNumbersOrBooleans } from './activemq/dialect.ts'
import { verbatimOn } from './activemq/verbatim.ts'
import type { Broker, Protocol } from './broker.ts'
import { like, refuse, stringLiteral } from './dialect.ts'
import { all, and, or } from './formula.ts'
import { typedId, withIdPrefix } from './ids.ts'
import { translate } from './translate.ts'

/** Only an AMQP consumer of a queue may use the JMS names. */
const RENAMED = new Map([
  ['JMSPriority', 'AMQPriority'],
  ['JMSDeliveryMode', 'AMQDurable'],
  ['JMSTimestamp', 'AMQTimestamp'],
  ['JMSMessageID', 'AMQUserID'],
  ['JMSXGroupID', 'AMQGroupID'],
])

/** Its own names for headers and annotations, those it lacks, and those that its rewriting for AMQP would damage. */
const UNREADABLE =
  /^(AMQ(Priority|Durable|Timestamp|UserID|GroupID|Expiration|Size|Address)|JMSX(GroupSeq|DeliveryCount)|m\..*)$|'|\bJMS(Expiration|Priority|DeliveryMode|Timestamp|MessageID|XGroupID)\b/

/** Matching costs up to the value's length to the power of the number of `%`s that something follows. */
const MOST_SEARCHES = 4

const isRewritten = (literal: string): boolean => /'(NON_)?PERSISTENT'/.test(literal)

const flavour = (protocol: Protocol): Flavour => ({
  spell(name) {
    const renamed = RENAMED.get(name)
    if (renamed) return renamed
    if (UNREADABLE.test(name)) refuse(`it cannot select on ${printName(name)}`)
    return isJavaName(name) ? name : `"${stringLiteral(name).slice(1, -1).replaceAll('"', '""')}"`
  },

  forms(name, value) {
    if (name === 'JMSDeliveryMode') return [value.replace('PERSISTENT', 'DURABLE')]
    const [type, rest = ''] = typedId(value) ?? []
    if (name === 'JMSMessageID') return [value, ...(type === 'UUID' ? [rest] : [])].map(withIdPrefix)
    return name === 'JMSCorrelationID' && type && type !== 'BINARY' ? [value, `ID:AMQP_${type}:${rest}`] : [value]
  },

  isRewritten,

  isLongLike(subject, pattern) {
    const test = (runs: typeof pattern) => like(subject, runs, isRewritten(like(subject, runs)) ? 'P' : '!')
    const [first = [], ...middle] = pattern
    const last = middle.pop() ?? []
    // Each part takes one pass, and between them they spare the full pattern most values that it would fail on.
    const parts = all([test([first, last]), ...middle.map((run) => test([[], run, []]))])
    if (middle.length + Math.min(last.length, 1) <= MOST_SEARCHES) return and(parts, test(pattern))
    return refuse('a pattern with so many % could keep it busy for minutes', parts)
  },

  // Text without a point is parsed as a long.
  defeatsArithmetic: (subject) =>
    or(...['%e%', '%E%', ' %', `${'_'.repeat(19)}%`].map((pattern) => `${subject} LIKE '${pattern}'`)),

  // A WebSocket frame holds 64 KiB, an AMQP frame 128 KiB.
  longest: protocol === 'stomp' ? 60_000 : 120_000,
})

const CONVERT = 'convert_string_expressions:'

const DURABLE_HEADERS = ['durable-subscription-name', 'durable-subscriber-name', 'activemq.subscriptionName']

export const artemis: Broker = {
  name: 'ActiveMQ Artemis',
  protocols: ['stomp', 'amqp-1.0'],
  deadLettersOver: ['amqp-1.0'],
  browses: true,
  recognises: ({ product = '' }) => /^((apache|activemq)-)+artemis(\/|$)/i.test(product),

  translate(selector, protocol) {
    const converts = selector.convertStrings && readsNumbersOrBooleans(selector.tree)
    const translation = translate(selector, artemis.name, activemqDialect(flavour(protocol), converts, converts))
    if (converts && translation.text) translation.text = CONVERT + translation.text
    return translation
  },

  verbatim: (selector, protocol) => verbatimOn(selector, flavour(protocol), { converts: false, isClassic: false }),

  obstacleTo({ protocol, name, headers = {}, capabilities = [] }, text) {
    if (text.startsWith(CONVERT) && /^true$/i.test(headers['no-local'] ?? headers['activemq.noLocal'] ?? '')) {
      return 'Artemis cannot convert text for a no-local subscription'
    }
    const asksForQueue =
      headers['subscription-type'] === 'ANYCAST' || (capabilities.includes('queue') && !capabilities.includes('topic'))
    if (!name.includes('::') || asksForQueue) return undefined
    return protocol === 'stomp'
      ? "Artemis ignores it on a multicast address::queue; for an anycast one, add the header subscription-type: 'ANYCAST'"
      : "Artemis would fix it for good on a new multicast address::queue; for an existing queue, add the capability 'queue'"
  },

  storedSelector: (protocol) => (protocol === 'stomp' ? 'kept' : 'readable'),

  // Over STOMP, asking for a topic consumes the address's queue if it has one.
  isPrivate: ({ name, capabilities = [] }) =>
    capabilities.includes('topic') && !capabilities.includes('shared') && !name.includes('::'),
  isDurable: ({ headers = {}, durable = false }) => durable || DURABLE_HEADERS.some((header) => header in headers),
}
