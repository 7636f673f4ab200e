// All that works outside vitest too, as in the benchmarks.
export {
  activate,
  closeAmqplib,
  closeRhea,
  connectAmqplib,
  connectRhea,
  rheaEvent,
  rheaOptions,
  stompClient,
  withReceipt,
} from './clients.ts'
export { Collector, collector } from './collector.ts'
export { type Destination, type Kind, type QueueOptions, queueToConsume, spell, uniqueName } from './destinations.ts'
export { type Delivered, LiveBroker } from './live-broker.ts'
export {
  bodyOf,
  type PropertyValue,
  type TestMessage,
  type TypedNumber,
  toAmqplib,
  toRhea,
  toStomp,
} from './messages.ts'
export { type Pair, type Protocol, pairs, protocolsOf } from './protocols.ts'
export { startBrokers } from './start-brokers.ts'
export { bodiesOf, inOrder, numbered, type Taken, type Taking, take, type Wrapped, wrapped } from './wrapped.ts'
