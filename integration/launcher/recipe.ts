export const host = '127.0.0.1'
export const username = 'test'
export const password = 'secret'

export type Progress = (line: string) => void

type OptionalListener = 'jms' | 'webSocket'

/** The port of each listener. `Extra` names the optional ones that this broker has. */
export type Ports<Extra extends OptionalListener = never> = Record<'stomp' | 'amqp' | Extra, number> &
  Partial<Record<OptionalListener, number>>

export interface Command {
  argv: string[]
  env?: NodeJS.ProcessEnv
  /** Text by file name, written to the broker's working directory before it starts. */
  files: Record<string, string>
}

/** The maker's image, and how to give it our listeners and login. */
export interface Image<Extra extends OptionalListener = never> {
  name: string
  /** Inside the container. */
  ports: Ports<Extra>
  environment?: Record<string, string>
  /** Text by path in the container. */
  files?: Record<string, string>
}

/** All that is particular to one broker. */
export interface Recipe<Extra extends OptionalListener = never> {
  title: string
  /** What to install so that it can run as a local process. */
  needs: string
  image: Image<Extra>
  /** Where it serves STOMP over WebSocket. Without this, a bridge to its TCP listener does. */
  webSocket?(ports: Ports<Extra>): { port: number; path: string }
  /** Downloads what is missing, and says how to run the broker in `directory`. */
  command(ports: Ports<Extra>, directory: string, progress: Progress): Promise<Command>
}

/** A started broker, which may not be listening yet. */
export interface Instance {
  containerId?: string
  isRunning(): Promise<boolean>
  log(): Promise<string>
  restart(): Promise<void>
  stop(): Promise<void>
}
