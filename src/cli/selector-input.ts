import { isUtf8 } from 'node:buffer'
import { createReadStream } from 'node:fs'
import { resolve } from 'node:path'
import { getSystemErrorMap } from 'node:util'
import { compile, type Explanation, type Selector } from '../index.ts'
import { Failure } from './exit.ts'
import { indented, type Output, type Terminal } from './terminal.ts'

export interface SelectorFlags {
  selectorFile?: string
  convertStrings?: boolean
}

/** Far more than the longest selector takes. */
const LARGEST_FILE = 16 * 2 ** 20

export const sourceName = (path: string): string => (path === '-' ? 'standard input' : path)

/** The bytes of a file, or of standard input for `-`. */
export async function* chunksOf(path: string, { stdin, cwd, err }: Terminal): AsyncGenerator<Buffer> {
  if (path === '-' && stdin().isTTY) err.labelled('note', 'reading what you type, until Ctrl-D')
  try {
    yield* path === '-' ? stdin() : createReadStream(resolve(cwd, path))
  } catch (error) {
    const { errno = 0, message } = error as NodeJS.ErrnoException
    throw new Failure('badInput', `cannot read ${sourceName(path)}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`)
  }
}

/** The selector's text, from the argument or from where `--selector-file` or an argument of `-` points. */
export async function selectorText(
  argument: string | undefined,
  { selectorFile }: SelectorFlags,
  terminal: Terminal,
): Promise<string> {
  if (argument !== undefined && selectorFile !== undefined) {
    throw new Failure('badInput', 'give the selector as an argument or with --selector-file, not both')
  }
  const path = argument === '-' ? argument : selectorFile
  if (path === undefined) {
    if (argument === undefined) throw new Failure('badInput', 'no selector: give it in quotes, or with --selector-file')
    // A syntax error would quote it, password and all.
    if (/^[^\s'"]*:(\/\/|\S*@)/.test(argument)) throw new Failure('badInput', 'a URL stands where the selector should')
    return argument
  }
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of chunksOf(path, terminal)) {
    size += chunk.length
    if (size > LARGEST_FILE) throw new Failure('badInput', `${sourceName(path)} is too large to be a selector`)
    chunks.push(chunk)
  }
  const bytes = Buffer.concat(chunks)
  if (!isUtf8(bytes)) throw new Failure('badInput', `${sourceName(path)} is not UTF-8. Save it as UTF-8`)
  return new TextDecoder().decode(bytes).trimEnd()
}

/** Compiles it, and tells of its warnings on standard error. */
export function compileAndWarn(text: string, convertStrings: boolean | undefined, { err }: Terminal): Selector {
  const selector = compile(text, { convertStrings })
  for (const { message } of selector.warnings) err.labelled('warning', message)
  return selector
}

const RESULT_STYLES = { true: 'green', false: 'red', unknown: 'yellow' } as const

export const showExplanation = (explanation: Explanation, output: Output): string =>
  indented(
    String(explanation).replace(/^(true|false|unknown)/gm, (result) =>
      output.paint(RESULT_STYLES[result as keyof typeof RESULT_STYLES], result),
    ),
  )
