/** Seeded workloads about a parcel carrier's tracking events. No selector here compares unlike types. */
import { pathToFileURL } from 'node:url'
import type { JmsMessage } from '../../src/index.ts'
import type { Context } from '../support/report.ts'

export interface Shape {
  name: string
  selector: string
  // biome-ignore lint/suspicious/noExplicitAny: hand-written tests take their message's types on trust
  handWritten(message: { headers: any; properties: any }): boolean
  jsonLogic: unknown
}

export interface Workload {
  /** Selectors in three forms that agree on every message. */
  shapesWorkload(): { messages: JmsMessage[]; shapes: Shape[] }
  /** `count` selectors, and messages that match a few each. `unindexable` is the share that no index can file. */
  subscriptionsWorkload(
    count: number,
    seed?: number,
    options?: { unindexable?: number },
  ): { messages: JmsMessage[]; selectors: string[] }
}

export function loadWorkload({ workload }: Context): Promise<Workload> {
  return import(workload ? pathToFileURL(workload).href : import.meta.url)
}

/** Whole numbers below a limit, by xorshift. */
export function dice(seed: number): (limit: number) => number {
  let state = seed * 2654435761
  return (limit) => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return Math.floor(((state >>> 0) / 2 ** 32) * limit)
  }
}

/** Strings pass through bytes, as on a wire: unlike literals, they then cannot be compared by address. */
function received(entries: [string, unknown][]): Record<string, never> {
  const values: Record<string, unknown> = {}
  for (const [name, value] of entries) values[name] = typeof value === 'string' ? Buffer.from(value).toString() : value
  return values as Record<string, never>
}

/** Each of five producers writes the properties in its own order, and the last three leave one out. */
function toMessage(headers: object, properties: object, producer: number): JmsMessage {
  const entries = Object.entries(properties)
  const rotated = [...entries.slice(producer * 2), ...entries.slice(0, producer * 2)]
  return { headers: received(Object.entries(headers)), properties: received(rotated.slice(producer > 1 ? 1 : 0)) }
}

const MESSAGES = 4096
const EVENTS = ['Collected', 'Sorted', 'Departed', 'Delayed', 'Delivered']
const COUNTRIES = ['DE', 'FR', 'NL', 'PL', 'ES', 'IT', 'SE', 'IE']
const SERVICES = ['economy', 'standard', 'overnight', 'same-day']
const REMARKS = ['signed for by a neighbour', 'box damaged at one corner', 'held at customs', 'damaged label replaced']
const depot = (number: number): string => `depot/${1000 + number}`
const WATCHED = Array.from({ length: 60 }, (_, at) => depot(at * 5))
const quoted = (values: string[]): string => values.map((value) => `'${value}'`).join(', ')

// JsonLogic reads an absent number as 0, so a test that 0 would pass names another default.
const read = (name: string, otherwise?: unknown) => ({ var: [`properties.${name}`, otherwise ?? null] })
const is = (left: unknown, right: unknown) => ({ '===': [left, right] })

function shapes(): Shape[] {
  const watched = new Set(WATCHED)
  const inbound = /^hub-..\/.*\/air\/.*-in$/s
  const lane = (...range: number[]) => ({ substr: [read('lane', ''), ...range] })
  return [
    {
      name: 'equality',
      selector: "service = 'overnight'",
      handWritten: (m) => m.properties.service === 'overnight',
      jsonLogic: is(read('service'), 'overnight'),
    },
    {
      name: 'headers',
      selector: "JMSPriority >= 3 AND JMSType <> 'Sorted'",
      handWritten: (m) => m.headers.JMSPriority >= 3 && m.headers.JMSType !== 'Sorted',
      jsonLogic: {
        and: [{ '>=': [{ var: 'headers.JMSPriority' }, 3] }, { '!==': [{ var: 'headers.JMSType' }, 'Sorted'] }],
      },
    },
    {
      name: 'threshold',
      selector: 'weight > 20.5',
      handWritten: (m) => m.properties.weight > 20.5,
      jsonLogic: { '>': [read('weight'), 20.5] },
    },
    {
      name: 'between',
      selector: 'attempts BETWEEN 2 AND 4',
      handWritten: ({ properties: { attempts } }) => attempts >= 2 && attempts <= 4,
      jsonLogic: { '<=': [2, read('attempts'), 4] },
    },
    {
      name: 'short list',
      selector: "country IN ('DE', 'NL', 'SE')",
      handWritten: ({ properties: { country } }) => country === 'DE' || country === 'NL' || country === 'SE',
      jsonLogic: { in: [read('country'), ['DE', 'NL', 'SE']] },
    },
    {
      name: 'long list',
      selector: `depot IN (${quoted(WATCHED)})`,
      handWritten: (m) => watched.has(m.properties.depot),
      jsonLogic: { in: [read('depot'), WATCHED] },
    },
    {
      name: 'prefix',
      selector: "lane LIKE 'hub-FR/%'",
      handWritten: (m) => m.properties.lane?.startsWith('hub-FR/') === true,
      jsonLogic: is(lane(0, 7), 'hub-FR/'),
    },
    {
      name: 'contains',
      selector: "remark LIKE '%damaged%'",
      handWritten: (m) => m.properties.remark?.includes('damaged') === true,
      jsonLogic: { in: ['damaged', read('remark', '')] },
    },
    {
      name: 'pattern',
      selector: "lane LIKE 'hub-__/%/air/%-in'",
      handWritten: ({ properties: { lane } }) => lane !== undefined && inbound.test(lane),
      jsonLogic: {
        and: [is(lane(0, 4), 'hub-'), is(lane(6, 1), '/'), is(lane(-3), '-in'), { in: ['/air/', lane(7, -3)] }],
      },
    },
    {
      name: 'presence',
      selector: 'insurer IS NOT NULL',
      handWritten: (m) => m.properties.insurer != null,
      jsonLogic: { '!==': [read('insurer'), null] },
    },
    {
      name: 'arithmetic',
      selector: 'weight * 1.8 + attempts * 4 >= 45',
      handWritten: ({ properties: p }) => p.weight * 1.8 + p.attempts * 4 >= 45,
      jsonLogic: { '>=': [{ '+': [{ '*': [read('weight', -99), 1.8] }, { '*': [read('attempts', -99), 4] }] }, 45] },
    },
    {
      name: 'routing rule',
      selector:
        "(country = 'DE' OR country = 'FR' OR fragile = TRUE) AND NOT (weight > 25) AND service <> 'economy'" +
        " AND (JMSType = 'Delayed' OR attempts > 2 OR insurer IS NULL)",
      handWritten: ({ headers: h, properties: p }) =>
        (p.country === 'DE' || p.country === 'FR' || p.fragile === true) &&
        p.weight <= 25 &&
        p.service !== undefined &&
        p.service !== 'economy' &&
        (h.JMSType === 'Delayed' || p.attempts > 2 || p.insurer == null),
      jsonLogic: {
        and: [
          { or: [is(read('country'), 'DE'), is(read('country'), 'FR'), is(read('fragile'), true)] },
          { '<=': [read('weight', 99), 25] },
          { '!==': [read('service', 'economy'), 'economy'] },
          {
            or: [is({ var: 'headers.JMSType' }, 'Delayed'), { '>': [read('attempts'), 2] }, is(read('insurer'), null)],
          },
        ],
      },
    },
  ]
}

export const shapesWorkload: Workload['shapesWorkload'] = () => {
  const roll = dice(1)
  const any = (values: string[]): string => values[roll(values.length)] as string
  const messages = Array.from({ length: MESSAGES }, () => {
    const properties = {
      country: any(COUNTRIES),
      depot: depot(roll(300)),
      attempts: 1 + roll(6),
      fragile: roll(4) === 0,
      weight: roll(3200) / 100,
      remark: any(REMARKS),
      lane: `hub-${any(COUNTRIES)}/${any(SERVICES)}/${any(['air', 'road'])}/gate${roll(40)}-${any(['in', 'out'])}`,
      ...(roll(3) ? {} : { insurer: `policy ${roll(900)}` }),
      service: any(SERVICES),
    }
    return toMessage({ JMSType: any(EVENTS), JMSPriority: roll(10) }, properties, roll(5))
  })
  return { messages, shapes: shapes() }
}

export const subscriptionsWorkload: Workload['subscriptionsWorkload'] = (count, seed = 1, { unindexable = 0 } = {}) => {
  const roll = dice(seed)
  const id = (kind: string, share: number): string => `${kind}${100_000 + roll(Math.ceil(count * share))}`
  const event = (): string => EVENTS[roll(EVENTS.length)] as string
  const messages = Array.from({ length: MESSAGES }, () => {
    const properties = {
      parcel: id('JJD', 1),
      shipper: id('shipper ', 0.15),
      weight: roll(3200) / 100,
      route: `eu/${id('van', 0.25)}/stop${roll(90)}`,
      postcode: roll(count * 20),
      delay: roll(count),
      remark: `${REMARKS[roll(REMARKS.length)]} (${id('case ', 1)})`,
    }
    return toMessage(
      { JMSType: event(), JMSPriority: roll(10), JMSCorrelationID: id('quote-', 0.5) },
      properties,
      roll(5),
    )
  })
  const makers = [
    () => `parcel = '${id('JJD', 1)}'`,
    () => `JMSCorrelationID = '${id('quote-', 0.5)}'`,
    () => `JMSType = '${event()}' AND parcel = '${id('JJD', 1)}'`,
    () => `weight >= ${roll(32)} AND shipper = '${id('shipper ', 0.15)}'`,
    () => `parcel IN (${quoted(Array.from({ length: 2 + roll(4) }, () => id('JJD', 1)))})`,
    () => `route LIKE 'eu/${id('van', 0.25)}/%'`,
    (from = roll(count * 20)) => `postcode BETWEEN ${from} AND ${from + roll(150)}`,
    () => `delay > ${count + roll(count) - 40}`,
    () => `parcel = '${id('JJD', 1)}' OR (shipper = '${id('shipper ', 0.15)}' AND JMSPriority = 9)`,
  ]
  const selectors = Array.from({ length: count }, (_, at) => {
    const indexable = (makers[roll(makers.length)] as () => string)()
    return unindexable && at % Math.round(1 / unindexable) === 0 ? `remark LIKE '%(case ${100_000 + at})'` : indexable
  })
  return { messages, selectors }
}
