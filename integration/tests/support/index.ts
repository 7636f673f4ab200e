export * from './live.ts'
export { expectCounts, getOne, recordingLogger, withDeadLetters } from './queues.ts'
export { describeBroker, describeBrokers, describePairs, sharedBroker, useBroker, useOwnBroker } from './suites.ts'
