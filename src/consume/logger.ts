type Log = (fields: object, message: string) => void

/** A pino logger, or anything with these methods of one. */
export interface Logger {
  debug: Log
  warn: Log
  error: Log
}

let loading: Promise<Logger> | undefined

/** pino takes longer to load than this library does, so it waits until there is something to say. */
const onceLoaded =
  (level: 'warn' | 'error'): Log =>
  (fields, message) => {
    loading ??= import('pino').then(({ default: pino }) =>
      pino({ name: 'jms-selector', level: 'warn' }, globalThis.process?.stderr),
    )
    void loading.then((logger) => logger[level](fields, message))
  }

export const defaultLogger: Logger = { debug() {}, warn: onceLoaded('warn'), error: onceLoaded('error') }
