export * from './live.ts'
export { describeBroker, describeBrokers, describePairs, sharedBroker, useBroker, useOwnBroker } from './suites.ts'
