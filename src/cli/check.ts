import type { Broker, Protocol, Verbatim } from '../brokers/broker.ts'
import { brokers, rabbitmq } from '../brokers/index.ts'
import { NOT_A_STREAM } from '../brokers/rabbitmq.ts'
import { type Plan, planOf } from '../consume/plan.ts'
import { compile, type Selector } from '../index.ts'
import { Exit } from './exit.ts'
import { toJson } from './json.ts'
import { convertsOver, PROTOCOL_NAMES } from './protocols.ts'
import { type SelectorFlags, selectorText } from './selector-input.ts'
import { escaped, type Output, type Terminal } from './terminal.ts'

export interface CheckFlags extends SelectorFlags {
  json?: boolean
  strict?: boolean
}

interface Route extends Plan {
  broker: string
  protocol: Protocol
  /** Set where the answer holds for only some destinations. */
  only?: 'streams' | 'queues'
  convertStrings: boolean
  /** What would come of sending the text unchanged. */
  asTyped: { verdict: Verbatim['verdict'] | 'ignored'; reason?: string }
}

const WHERE = {
  broker: ['green', 'the broker decides'],
  both: ['yellow', 'the broker sends a superset, and the client narrows it'],
  client: ['yellow', 'the client filters'],
} as const

const AS_TYPED = {
  exact: 'works',
  superset: 'delivers too much',
  ignored: 'is ignored',
  withholds: 'misses messages',
  refused: 'is refused',
  harmful: 'disturbs producers',
}

export async function check([argument]: string[], flags: CheckFlags, terminal: Terminal): Promise<number> {
  const { out } = terminal
  const selector = compile(await selectorText(argument, flags, terminal), { convertStrings: flags.convertStrings })
  const { names, warnings } = selector
  const standard = String(selector)
  const routes = standard
    ? brokers.flatMap((broker) => broker.protocols.flatMap((each) => routesOf(selector, broker, each, flags)))
    : []

  if (flags.json) out.line(toJson({ valid: true, selector: standard, names, warnings, brokers: routes }))
  else {
    out.line(`${out.paint('green', 'valid:')} ${escaped(standard) || 'an empty selector matches every message'}`)
    for (const { message, position } of warnings) out.labelled('warning', `${message} (position ${position})`)
    for (const route of routes) showRoute(route, out)
  }
  return flags.strict && warnings.length > 0 ? Exit.no : Exit.yes
}

function routesOf(given: Selector, broker: Broker, protocol: Protocol, flags: CheckFlags): Route[] {
  const convertStrings = convertsOver(protocol, flags.convertStrings)
  const selector = compile(given, { convertStrings })
  const typed = broker.verbatim(selector, protocol)
  const route: Route = {
    broker: broker.name,
    protocol,
    convertStrings,
    ...planOf(broker.translate(selector, protocol)),
    asTyped: {
      verdict: broker === rabbitmq ? 'ignored' : typed.verdict,
      reason: 'reason' in typed ? typed.reason : undefined,
    },
  }
  if (broker !== rabbitmq || protocol !== 'amqp-1.0') return [route]
  return [
    { ...route, only: 'queues', pushed: undefined, ...planOf(NOT_A_STREAM) },
    { ...route, only: 'streams' },
  ]
}

function showRoute({ broker, protocol, only, where, pushed, reason, asTyped }: Route, out: Output): void {
  const detail = (label: string, text: string) => out.line(`  ${out.paint('dim', label.padEnd(9))} ${escaped(text)}`)
  const [style, outcome] = WHERE[where]
  const title = [broker, only, 'over', PROTOCOL_NAMES[protocol]].filter(Boolean).join(' ')
  out.line(`\n${out.paint('bold', title)}: ${out.paint(style, outcome)}`)
  if (pushed !== undefined) detail('is sent', pushed)
  if (where !== 'broker') detail('because', reason)
  if (where !== 'broker' && broker !== rabbitmq.name) detail('on queues', 'it is refused unless unmatched is set')
  detail('as typed', AS_TYPED[asTyped.verdict] + (asTyped.reason ? `: ${asTyped.reason}` : ''))
}
