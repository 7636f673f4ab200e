import { type Plan, SubscriptionError } from '../../consume/index.ts'
import { compile } from '../../index.ts'
import { Refusal, type Session } from '../connect/session.ts'
import { convertsOver } from '../protocols.ts'
import type { Bench } from './benches.ts'
import type { Case } from './cases.ts'

export type Way = 'asTyped' | 'library'

export interface Outcome {
  /** `ignored`: every message was delivered. */
  verdict: 'right' | 'wrong' | 'ignored' | 'refused'
  /** Matches that did not arrive. */
  missed?: string[]
  /** What arrived but does not match. */
  extra?: string[]
  where?: Plan['where']
  reason?: string
}

/** No protocol says that nothing more is coming. These are the least waits, in milliseconds. */
const SETTLING = { complete: 100, asTyped: 600, library: 3000 }

/** Subscribes to the bench's queue, sends the case's messages, and judges what arrives. */
export async function trial(session: Session, bench: Bench, theCase: Case, way: Way): Promise<Outcome> {
  const { matching, others } = theCase
  // Matches go last, so that their arrival shows that the broker has been through the rest.
  const samples = [...others, ...matching]
  const arrived = new Set<unknown>()
  let onComplete = () => {}
  const complete = new Promise<void>((resolve) => {
    onComplete = resolve
  })
  const onBody = (body: string) => {
    arrived.add(samples[Number(body)])
    if (matching.every((sample) => arrived.has(sample))) onComplete()
  }

  const started = performance.now()
  let where: Outcome['where']
  try {
    const convertStrings = convertsOver(session.peer.protocol, theCase.convertStrings)
    if (way === 'asTyped') await bench.subscribeAsTyped(setApart(theCase.selector, session), onBody)
    else where = (await bench.subscribeThroughLibrary(compile(theCase.selector, { convertStrings }), onBody)).where
    for (const [index, sample] of samples.entries()) await bench.send(sample, `${index}`)
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof SubscriptionError)) throw error
    return { verdict: 'refused', reason: error instanceof Refusal ? error.said : error.message }
  }

  // A broker that was slow to take the messages gets longer to deliver them.
  const took = performance.now() - started
  await session.pause(SETTLING[way] + 2 * took, complete)
  await session.pause(SETTLING.complete)

  const missed = matching.filter((sample) => !arrived.has(sample)).map(({ label }) => label)
  const extra = others.filter((sample) => arrived.has(sample)).map(({ label }) => label)
  if (missed.length + extra.length === 0) return { verdict: 'right', where }
  return { verdict: arrived.size === samples.length ? 'ignored' : 'wrong', missed, extra, where }
}

/**
 * Classic caches a parsed selector by its text for all clients, along with whether STOMP made it convert strings. Extra
 * spaces keep a trial from changing a real consumer's selector, or the other protocol's trial.
 */
const setApart = (text: string, { peer }: Session): string =>
  text.replace(' ', ' '.repeat(peer.protocol === 'stomp' ? 7 : 9))
