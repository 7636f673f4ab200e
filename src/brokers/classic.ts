import { printName } from '../syntax/printer.ts'
import { activemqDialect, type Flavour, isJavaName, readsNumbersOrBooleans } from './activemq/dialect.ts'
import { verbatimOn } from './activemq/verbatim.ts'
import type { Broker, Protocol } from './broker.ts'
import { refuse, spellRun, stringLiteral } from './dialect.ts'
import { and } from './formula.ts'
import { typedId, withIdPrefix } from './ids.ts'
import { translate } from './translate.ts'

/** Classic answers for these names itself, and never reads the property. */
const SHADOWED =
  /^JMS(Destination|ReplyTo|Expiration|Redelivered|XProducerTXID|XGroupFirstForConsumer|ActiveMQBroker.*)$/

const flavour = (longest: number): Flavour => ({
  spell: (name) => (isJavaName(name) && !SHADOWED.test(name) ? name : refuse(`it cannot select on ${printName(name)}`)),

  forms(name, value) {
    const typed = /^JMS(Message|Correlation)ID$/.test(name) && typedId(value)
    const forms = typed ? [value, `AMQP_${typed.join(':')}`] : [value]
    return name === 'JMSMessageID' ? forms.map(withIdPrefix) : forms
  },

  // Atomic groups take each run at its first place and never go back.
  isLongLike(subject, pattern) {
    const [first, ...middle] = pattern.map((run) =>
      spellRun(run, '.', (char) => char.replace(/[$(-+.?[-^{|}]/, '\\$&')),
    )
    const last = middle.pop()
    const regex = `(?s)^${first}${middle.map((run) => `(?>.*?${run})`).join('')}.*${last}\\z`
    return and(`${subject} LIKE '%'`, `REGEX(${stringLiteral(regex)}, ${subject})`)
  },

  // A list, a map or bytes would fail the producer's send. REGEX sees any value as Java prints it.
  isComparable: (subject) => `REGEX('^[-+.0-9IN]', ${subject})`,
  defeatsArithmetic: (subject) => `${subject} LIKE '%'`,
  longest,
})

/** A STOMP header holds 10 KiB. */
const flavourOver = (protocol: Protocol): Flavour => flavour(protocol === 'stomp' ? 10_000 : 120_000)

export const classic: Broker = {
  name: 'ActiveMQ Classic',
  protocols: ['stomp', 'amqp-1.0'],
  deadLettersOver: ['stomp', 'amqp-1.0'],
  browses: true,
  recognises: ({ product = '' }) => /^ActiveMQ(\/|$)/.test(product),

  translate(selector, protocol) {
    const matters = readsNumbersOrBooleans(selector.tree)
    const converts = protocol === 'stomp' || (selector.convertStrings && matters)
    const dialect = activemqDialect(flavourOver(protocol), selector.convertStrings, converts)
    const translation = translate(selector, classic.name, dialect)
    if (!translation.text || !matters) return translation
    // Over STOMP the broker adds the prefix itself. It caches a parsed selector, conversion and all, by the text after
    // the prefix and for every client, so a comment keeps our two kinds apart from each other and from anyone else's.
    const prefix = converts && protocol !== 'stomp' ? 'convert_string_expressions:' : ''
    return { ...translation, text: `${prefix}${translation.text} /* ${converts ? 'converting' : 'typed'} */` }
  },

  verbatim(selector, protocol) {
    const verbatim = verbatimOn(selector, flavourOver(protocol), { converts: protocol === 'stomp', isClassic: true })
    if (verbatim.verdict !== 'withholds' || protocol !== 'stomp') return verbatim
    const { text = 'TRUE' } = classic.translate(selector, protocol)
    return { ...verbatim, rest: `(${text}) AND (NOT (${selector.text}) OR (${selector.text}) IS NULL)` }
  },

  // An attach with no source does return the text, but subscribes with none, and so drops the backlog.
  storedSelector: () => 'replaced',

  obstacleTo: ({ isBrowser }) => (isBrowser ? 'a browser stops at the first page that has no match' : undefined),

  // A comma lists several destinations, of either kind.
  isPrivate: ({ protocol, name, headers }) =>
    headers?.browser === 'true' || (protocol === 'stomp' ? /^\/(temp-)?topic\/[^,]*$/ : /^topic:\/\/[^,]*$/).test(name),
  isDurable: ({ headers = {}, durable = false }) => durable || 'activemq.subscriptionName' in headers,
}
