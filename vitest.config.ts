import { defineConfig } from 'vitest/config'

export default defineConfig({
  resolve: {
    alias: [
      { find: /^jms-selector$/, replacement: `${import.meta.dirname}/src/index.ts` },
      { find: /^jms-selector\/testing$/, replacement: `${import.meta.dirname}/integration/launcher/index.ts` },
      { find: /^jms-selector\/(\w+)$/, replacement: `${import.meta.dirname}/adapters/$1/index.ts` },
    ],
  },
  test: {
    projects: [
      { extends: true, test: { name: 'unit', include: ['{src,adapters,integration/launcher}/**/*.test.ts'] } },
      {
        extends: true,
        test: {
          name: 'live',
          include: ['integration/tests/**/*.test.ts'],
          globalSetup: 'integration/tests/support/global-setup.ts',
          testTimeout: 90_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
})
