import type { Readable, Writable } from 'node:stream'
import { styleText } from 'node:util'

/** What a command may touch of its process. */
export interface Host {
  stdin(): Readable & { isTTY?: boolean }
  stdout: Writable & { isTTY?: boolean }
  stderr: Writable & { isTTY?: boolean }
  env: Record<string, string | undefined>
  cwd: string
  /** From now on Ctrl-C does not end the process, but aborts the result with the signal's name. */
  trapInterrupts(): AbortSignal
}

export interface Terminal extends Omit<Host, 'stdout' | 'stderr'> {
  out: Output
  err: Output
}

export type Style = 'red' | 'green' | 'yellow' | 'bold' | 'dim'

/** Control characters, and those that reorder or break a line. */
const STEERING = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/gu
const SHORT: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Text from outside, on one line and unable to steer a terminal. The escapes are JSON's. */
export const escaped = (text: string): string =>
  text.replace(STEERING, (found) => SHORT[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`)

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

export const indented = (text: string): string => text.replace(/^/gm, '  ')

export class Output {
  readonly isTerminal: boolean
  readonly hasColour: boolean
  readonly #stream: Writable
  readonly #broken = new AbortController()
  #written: Promise<unknown> = Promise.resolve()

  constructor(stream: Host['stdout'], env: Host['env']) {
    this.isTerminal = stream.isTTY === true
    this.hasColour = this.isTerminal && !env.NO_COLOR && env.TERM !== 'dumb'
    this.#stream = stream.on('error', (error) => this.#broken.abort(error))
  }

  /** Aborts, with the error, once nothing more can be written. */
  get broken(): AbortSignal {
    return this.#broken.signal
  }

  paint(style: Style, text: string): string {
    return this.hasColour ? styleText(style, text, { validateStream: false }) : text
  }

  write(text: string): void {
    if (this.broken.aborted || !text) return
    this.#written = new Promise((resolve) =>
      this.#stream.write(text, (error) => resolve(error && this.#broken.abort(error))),
    )
  }

  line(text = ''): void {
    this.write(`${text}\n`)
  }

  /** A line that starts with a label such as `warning`. The text is escaped. */
  labelled(label: 'error' | 'warning' | 'note', text: string): void {
    const style = ({ error: 'red', warning: 'yellow', note: 'dim' } as const)[label]
    this.line(`${this.paint(style, `${label}:`)} ${escaped(text)}`)
  }

  /** Resolves once the reader has taken what was written, or has gone. */
  flushed(): Promise<unknown> {
    return this.#written
  }
}
