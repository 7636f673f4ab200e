// Loaded as one bundle, since a wire reads the bytes that its own adapter has kept.
export * as amqp091 from '../../../adapters/amqplib/wire.ts'
export * as amqp10 from '../../../adapters/rhea/wire.ts'
export * as stomp from '../../../adapters/stompjs/wire.ts'
export { compile, SelectorIndex } from '../../../src/index.ts'
export { connect } from './clients.ts'
