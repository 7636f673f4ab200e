import type { Container, Source, Typed } from 'rhea'
import type { Broker } from '../../src/brokers/broker.ts'
import { rabbitmq } from '../../src/brokers/index.ts'
import type { Attach } from './internals.ts'

const JMS = { key: 'jms-selector', descriptor: 0x468c00000004, symbol: 'apache.org:selector-filter:string' }
const SQL = { key: 'sql-filter', descriptor: 0x120, capability: 'AMQP_FILTEX_SQL_V1_0' }

const isSelector = (filter: unknown): filter is Typed =>
  [JMS.descriptor, JMS.symbol].includes((filter as Typed | null)?.descriptor?.value)

/** The text of a source's JMS selector filter, under whichever key. */
export const selectorIn = (source: Pick<Source, 'filter'> | null | undefined): string | undefined =>
  Object.values(source?.filter ?? {}).find(isSelector)?.value

/** The source with this text as its selector, and its other filters as they were. */
export function withFilter(source: Source, text: string | undefined, broker: Broker, { types }: Container): Source {
  const filters = Object.entries(source.filter ?? {}).filter(([, filter]) => !isSelector(filter))
  const { key, descriptor } = broker === rabbitmq ? SQL : JMS
  if (text !== undefined) filters.push([key, types.wrap_described(text, descriptor)])
  const { filter: _, ...unfiltered } = source
  return filters.length > 0 ? { ...unfiltered, filter: Object.fromEntries(filters) } : unfiltered
}

/** A broker leaves a filter that it does not run out of its answer. RabbitMQ's queues echo one all the same. */
export function tookFilter({ source, offered_capabilities: offered }: Attach, broker: Broker): boolean {
  if (broker !== rabbitmq) return selectorIn(source as Source) !== undefined
  return source?.filter?.[SQL.key] !== undefined && [offered].flat().includes(SQL.capability)
}
