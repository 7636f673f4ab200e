import { type Command, InvalidArgumentError, Option } from 'commander'
import { check } from './check.ts'
import { PASSWORD_VARIABLE } from './connect/address.ts'
import { doctor } from './doctor/doctor.ts'
import { match } from './match/match.ts'
import { peek } from './peek/peek.ts'
import type { Terminal } from './terminal.ts'

export type Action = (operands: string[], flags: never, terminal: Terminal) => Promise<number>

/** What a timer can count to. */
const MOST_SECONDS = 2_000_000

function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MOST_SECONDS) return Number(text)
  throw new InvalidArgumentError(`Give a number of seconds, above 0 and at most ${MOST_SECONDS}.`)
}

function count(text: string): number {
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give a whole number.')
}

const takingSelector = (command: Command): Command =>
  command
    .option('-f, --selector-file <path>', 'read the selector from a file, or from standard input with -')
    .option('--convert-strings', "compare text such as '150' as a number, as STOMP subscriptions do")
    .option('--no-convert-strings', 'never do that')

const connecting = (command: Command): Command =>
  command
    .addOption(
      new Option('--amqp <version>', 'the protocol of an amqp:// URL; 1.0 unless only amqplib is installed').choices([
        '1.0',
        '0-9-1',
      ]),
    )
    .option('-u, --user <name>', `the user, if the URL has none; the password may be in ${PASSWORD_VARIABLE}`)
    .option('--vhost <name>', "RabbitMQ's virtual host")
    .option('--connect-timeout <seconds>', 'how long to wait for each answer from the broker', seconds, 5)

const SELECTOR = 'the selector, in quotes; - reads it from standard input'
const BROKER_URL = 'ws://, wss://, stomp://, stomps://, amqp:// or amqps://, with user:password@ if need be'

const EXIT_CODES = `
Exit codes:
  0  valid, some message matched, or the library got every case right
  1  no match, a warning under --strict, or a case went wrong
  2  bad arguments or input
  3  invalid selector
  4  the broker is unreachable or silent, or refused
  5  it could not be done safely, so nothing was done
  6  the queue was not read to its end
  7  the client library is not installed`

export function declareCommands(program: Command, perform: (action: Action, command: Command) => Promise<void>): void {
  const add = (name: string, summary: string, action: Action, examples: string[]) =>
    program
      .command(name)
      .description(summary)
      .option('--json', 'print JSON')
      .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}\n${EXIT_CODES}`)
      .action((...args) => perform(action, args.at(-1)))

  program.description('Check JMS message selectors, and try them on files and live brokers.').addHelpText(
    'after',
    `
Examples:
  jms-selector check "color = 'red' AND JMSPriority > 5"
  jms-selector match "cost >= 1000" orders.jsonl
  jms-selector peek amqp://user:password@localhost orders "cost >= 1000"
  jms-selector doctor ws://user:password@localhost:61613
${EXIT_CODES}`,
  )

  takingSelector(
    add('check', 'show errors, warnings, and what each broker would be sent', check, [
      `jms-selector check "color = 'red' AND JMSPriority > 5"`,
      'jms-selector check --strict --selector-file orders.selector',
      `jms-selector check --json "cost > 100" | jq '.brokers[].pushed'`,
    ]),
  )
    .argument('[selector]', SELECTOR)
    .option('--strict', 'exit with 1 if there are warnings')

  takingSelector(
    add('match', 'print the lines of a file of messages that match', match, [
      'jms-selector match "cost >= 1000" orders.jsonl',
      `echo '{"properties":{"cost":"12"}}' | jms-selector match --explain "cost > 10"`,
      'jms-selector match --count --selector-file orders.selector orders.jsonl',
    ]),
  )
    .argument('[selector]', SELECTOR)
    .argument('[file]', 'one {"headers":{…},"properties":{…}} a line; standard input if left out')
    .option('-e, --explain', 'say of every line why it matches or does not')
    .addOption(new Option('-c, --count', 'print only the number of matches').conflicts('explain'))
    .option('-k, --keep-going', 'name each bad line, and go on')

  const peeking = add('peek', 'show the matching messages of a queue or topic, and remove none', peek, [
    'jms-selector peek amqp://user:password@localhost orders "cost >= 1000"',
    `jms-selector peek --explain --limit 3 amqp://user@localhost orders "color = 'red'"`,
    `jms-selector peek --topic ws://user@localhost:15674/ws prices "symbol = 'ACME'"`,
    `jms-selector peek --json --limit 0 amqp://user@localhost orders TRUE > orders.jsonl`,
  ])
  takingSelector(peeking)
    .argument('<url>', BROKER_URL)
    .argument('<destination>', 'a name, /queue/name or /topic/name')
    .argument('[selector]', SELECTOR)
    .option('-t, --topic', 'the destination is a topic')
    .option('-e, --explain', 'show the other messages too, and why each matches or does not')
    .option('-n, --limit <count>', 'stop after showing so many; 0 for no limit', count, 20)
    .option('--timeout <seconds>', 'stop after so long', seconds, 30)
    .option('--allow-reordering', 'read a RabbitMQ queue even while it has consumers')
    .option('--allow-unchecked', 'read an Artemis queue whose settings this user may not ask for')
  connecting(peeking)

  connecting(
    add('doctor', 'test which selectors work on a broker, as typed and through this library', doctor, [
      'jms-selector doctor ws://user:password@localhost:61613',
      `${PASSWORD_VARIABLE}=… jms-selector doctor --amqp 0-9-1 amqps://user@localhost`,
    ]),
  ).argument('<url>', BROKER_URL)
}
