import { constants } from 'node:os'
import { Command, CommanderError } from 'commander'
import metadata from '../../package.json' with { type: 'json' }
import { ignore } from '../consume/alarm.ts'
import { messageOf } from '../consume/errors.ts'
import { InvalidSelectorError } from '../index.ts'
import { declareCommands } from './commands.ts'
import { abortable } from './connect/session.ts'
import { Exit, Failure } from './exit.ts'
import { toJson } from './json.ts'
import { type Host, Output, type Terminal } from './terminal.ts'

/** Runs the command line, and resolves with the exit code. */
export async function run(args: string[], host: Host): Promise<number> {
  const out = new Output(host.stdout, host.env)
  const err = new Output(host.stderr, host.env)
  let interruption: AbortSignal | undefined
  const terminal: Terminal = { ...host, out, err, trapInterrupts: () => (interruption ??= host.trapInterrupts()) }
  const complain = (text: string) => err.labelled('error', withoutPasswords(text, args))
  let exitCode: number = Exit.yes
  let chosen: Command | undefined

  const program = new Command('jms-selector')
    .version(metadata.version)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => out.write(text),
      writeErr: (text) => err.write(text),
      outputError: (text) => complain(usageProblem(text)),
    })
  declareCommands(program, async (action, command) => {
    chosen = command
    exitCode = await action(command.args, command.opts() as never, terminal)
  })

  try {
    await program.parseAsync(args, { from: 'user' })
  } catch (error) {
    if (error instanceof CommanderError) exitCode = error.exitCode && Exit.badInput
    else if (error instanceof InvalidSelectorError) {
      const { code, message, position, hint } = error
      const isResult = chosen?.name() === 'check' && chosen.opts().json
      if (isResult) out.line(toJson({ valid: false, error: { code, message, position, hint } }))
      else err.line(`${err.paint('red', 'error:')} ${message}`)
      exitCode = Exit.badSelector
    } else if (error !== interruption?.reason) {
      complain(messageOf(error))
      exitCode = error instanceof Failure ? error.exitCode : Exit.badInput
    }
  }

  // A reader that has stalled must not keep an interrupted command alive.
  const flushed = Promise.all([out.flushed(), err.flushed()])
  await (interruption ? abortable(flushed, interruption).catch(ignore) : flushed)
  if (interruption?.aborted) return 128 + constants.signals[interruption.reason as NodeJS.Signals]
  if (!out.broken.aborted || out.broken.reason.code === 'EPIPE') return exitCode
  complain(`cannot write the output: ${messageOf(out.broken.reason)}`)
  await err.flushed()
  return Exit.badInput
}

function usageProblem(text: string): string {
  const problem = text
    .replace(/^error: /, '')
    .replace(/\n(?=\(Did you mean)/, ' ')
    .trimEnd()
    // What follows the option's name may be a password.
    .replace(/^(unknown option '(?:--[\w-]*|-.)).*'/s, "$1'")
  if (problem.startsWith('too many arguments')) return `${problem} Put the selector in quotes`
  return /^unknown option '-[^-]/.test(problem) ? `${problem}. Put -- before a selector that starts with -` : problem
}

/** A URL in the wrong place is quoted as a command, a file or a destination. */
function withoutPasswords(text: string, args: string[]): string {
  let hidden = text
  for (const arg of args) {
    const [, password] = /^(?:.*?:\/\/)?[^:]*:(.+)@/s.exec(arg) ?? []
    if (!password) continue
    for (const form of [password, JSON.stringify(password).slice(1, -1)])
      hidden = hidden.replaceAll(`:${form}@`, ':***@')
  }
  return hidden
}
