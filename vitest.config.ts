import { defineConfig } from 'vitest/config'

// Another installed version to run the tests on, such as amqplib-0.10.
const amqplib = process.env.JMS_SELECTOR_AMQPLIB

export default defineConfig({
  resolve: {
    alias: [
      { find: /^jms-selector$/, replacement: `${import.meta.dirname}/src/index.ts` },
      { find: /^jms-selector\/testing$/, replacement: `${import.meta.dirname}/integration/launcher/index.ts` },
      { find: /^jms-selector\/(\w+)$/, replacement: `${import.meta.dirname}/adapters/$1/index.ts` },
      ...(amqplib ? [{ find: /^amqplib(?=$|\/)/, replacement: amqplib }] : []),
    ],
  },
  test: {
    // Live tests mostly wait, so they run side by side even on two cores.
    maxWorkers: 4,
    // It only ends a test that hangs. Property-based tests share the cores with brokers.
    testTimeout: 90_000,
    projects: [
      { extends: true, test: { name: 'unit', include: ['{src,adapters,integration/launcher}/**/*.test.ts'] } },
      {
        extends: true,
        test: {
          name: 'live',
          include: ['integration/tests/**/*.test.ts'],
          globalSetup: 'integration/tests/support/global-setup.ts',
          hookTimeout: 180_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
    ],
  },
})
