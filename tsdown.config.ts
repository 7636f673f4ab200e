import { defineConfig, type UserConfig } from 'tsdown'

// Within each format the entries share chunks, so a program holds one copy of the engine.
const library = {
  entry: {
    index: 'src/index.ts',
    stompjs: 'adapters/stompjs/index.ts',
    rhea: 'adapters/rhea/index.ts',
    amqplib: 'adapters/amqplib/index.ts',
    testing: 'integration/launcher/index.ts',
  },
  dts: true,
  // Subscriptions are AsyncDisposable, which a user's own `lib` need not have.
  banner: { dts: '/// <reference lib="esnext.disposable" />' },
  fixedExtension: true,
  checks: { legacyCjs: false },
  logLevel: 'warn',
} satisfies UserConfig

export default defineConfig([
  { ...library, format: 'esm', entry: { ...library.entry, cli: 'src/cli/main.ts' } },
  { ...library, format: 'cjs' },
])
