export type { Broker, BrokerDetails, BrokerName, StartOptions } from './broker.ts'
export { BrokerError, type BrokerErrorCode } from './errors.ts'
export { brokerNames, startBroker } from './start-broker.ts'
