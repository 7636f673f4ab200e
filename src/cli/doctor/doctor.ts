import { artemis, unknown } from '../../brokers/index.ts'
import { messageOf } from '../../consume/errors.ts'
import { type Address, type ConnectFlags, toAddress } from '../connect/address.ts'
import { AmqplibSession } from '../connect/amqplib.ts'
import { ArtemisManagement, temporaryName } from '../connect/artemis-management.ts'
import { RheaSession } from '../connect/rhea.ts'
import { Refusal, type Session } from '../connect/session.ts'
import { StompSession } from '../connect/stomp.ts'
import { Exit, Failure } from '../exit.ts'
import { toJson } from '../json.ts'
import { PROTOCOL_NAMES } from '../protocols.ts'
import { escaped, type Terminal } from '../terminal.ts'
import { amqplibBench, type Bench, rheaBench, stompBench } from './benches.ts'
import { CASES, type Case } from './cases.ts'
import { type Result, rightCount, showReport } from './report.ts'
import { trial, type Way } from './trial.ts'

export interface DoctorFlags extends ConnectFlags {
  json?: boolean
}

/** Each trial has a connection of its own, since a broker may answer a selector by hanging up. */
const TRIALS_AT_ONCE = 4

/** Shows that the user may make a queue, send and receive, so that later refusals are down to the selector. */
const CONTROL: Case = { selector: '', matching: [{ headers: {}, properties: {}, label: 'it' }], others: [] }

type WithBench = <T>(work: (session: Session, bench: Bench) => Promise<T>) => Promise<T>

export async function doctor([url = '']: string[], flags: DoctorFlags, terminal: Terminal): Promise<number> {
  const { out, err } = terminal
  const address = toAddress(url, flags, terminal)
  const failing = new AbortController()
  const stop = AbortSignal.any([terminal.trapInterrupts(), failing.signal])
  const leftBehind: string[] = []
  const withBench = benchesOn(address, stop, leftBehind)

  try {
    const { peer, broker } = await withBench(control)
    const version = peer.version ?? /\/(\S+)/.exec(peer.product ?? '')?.[1]
    const name = broker === unknown ? (peer.product ?? broker.name) : broker.name
    const title = [name, version, 'over', PROTOCOL_NAMES[peer.protocol], 'at', address.shown].filter(Boolean).join(' ')
    if (!flags.json) out.line(`${out.paint('bold', escaped(title))}\n`)

    const results = await runCases(withBench, failing)
    if (flags.json) out.line(toJson({ broker: name, version, protocol: peer.protocol, cases: results }))
    else showReport(results, out)
    return rightCount(results, 'library') === results.length ? Exit.yes : Exit.no
  } finally {
    if (leftBehind.length > 0)
      await deleteAddresses(address, leftBehind).catch((error) => {
        err.labelled('warning', `could not delete the addresses ${leftBehind.join(', ')}: ${messageOf(error)}`)
      })
  }
}

async function control(session: Session, bench: Bench): Promise<Session> {
  const { verdict, reason } = await trial(session, bench, CONTROL, 'library')
  if (verdict === 'right') return session
  throw new Failure('broker', `cannot use a temporary queue: ${reason ?? 'a message sent to it did not arrive'}`)
}

async function runCases(withBench: WithBench, failing: AbortController): Promise<Result[]> {
  const results = CASES.map(({ selector, about }) => ({ selector, about }) as Result)
  const trials = CASES.flatMap((theCase, index) =>
    (['asTyped', 'library'] satisfies Way[]).map((way) => ({ theCase, way, result: results[index] as Result })),
  ).values()
  async function work(): Promise<void> {
    for (const { theCase, way, result } of trials) {
      result[way] = await withBench((session, bench) => trial(session, bench, theCase, way))
    }
  }
  // One failure stops the others, and each closes its connection before the clean-up starts.
  await Promise.all(Array.from({ length: TRIALS_AT_ONCE }, () => work().catch((error) => failing.abort(error))))
  failing.signal.throwIfAborted()
  return results
}

/** Adds to `leftBehind` each address that will not vanish with its connection, before it is made. */
function benchesOn(address: Address, stop: AbortSignal, leftBehind: string[]): WithBench {
  if (address.protocol === 'amqp-1.0') {
    return (work) => new RheaSession(address, stop).use(async (session) => work(session, await rheaBench(session)))
  }
  if (address.protocol === 'amqp-0-9-1') {
    return (work) =>
      new AmqplibSession(address, stop).use(async (session) => work(session, await amqplibBench(session)))
  }
  const cannotRemove = (why: string) =>
    new Failure(
      'unsafe',
      `the queues for the trials could not be removed over STOMP: ${why}. Use the broker's amqp:// URL`,
    )
  return (work) =>
    new StompSession(address, stop).use(async (session) => {
      const name = temporaryName()
      if (session.broker === unknown) throw cannotRemove('this broker is not known')
      if (session.broker === artemis) {
        if (leftBehind.length === 0)
          await ArtemisManagement.overStomp(session).catch((error) => {
            throw error instanceof Refusal ? cannotRemove('that takes the manage permission') : error
          })
        leftBehind.push(name)
      }
      return work(session, stompBench(session, name))
    })
}

/** Takes each address off the list once it is gone. A Ctrl-C does not stop this. */
function deleteAddresses(address: Address, addresses: string[]): Promise<void> {
  return new StompSession(address, new AbortController().signal).use(async (session) => {
    const management = await ArtemisManagement.overStomp(session)
    for (; addresses[0] !== undefined; addresses.shift()) await management.deleteAddress(addresses[0])
  })
}
