// What a protocol provides so that the client can do the filtering. Everything is decided on this side of it.
import type { Runs } from './runs.ts'

export interface Delivery<M> {
  readonly message: M
  readonly lane: Lane
  /** Its number on the lane. */
  readonly id: number
  readonly bytes: number
  /** How often the broker has counted this message as returned. */
  readonly returns?: number
  readonly trail?: Trail | undefined
  accept(): void
  /** Sends it down the broker's dead-letter route. */
  reject(): void
}

/** What a copy remembers of the message that it replaces. */
export interface Trail {
  /** Returns counted against earlier copies. */
  returns: number
  /** The lap that made this copy. */
  lap: string
}

/** A broker consumer of our own, with the deliveries that it has not settled. */
export interface Lane {
  /** How many more deliveries may arrive. */
  readonly free: number
  readonly unsettled: number
  /** The broker may not have applied its last settlements yet, so that closing would have to wait. */
  readonly isSettling?: boolean
  /** Stopping and widening hold acknowledgements back. */
  readonly defersAcks?: boolean
  /** What it adds to the broker's count of the queue's consumers. */
  readonly consumers: number
  /** Lets `size` more deliveries arrive. While `yielding`, other consumers are served first. */
  widen(size: number, yielding: boolean): Promise<void>
  /** Where there are no counts: resolves once all that the queue had sent has arrived. One that cannot ask waits up to `patience` ms. */
  flush?(patience: number): Promise<void>
  /** Once this resolves, nothing more arrives. Absent where only closing does that. */
  stop?(): Promise<void>
  /** Returns deliveries to their places in the queue. It never rejects. Absent where only closing does that. */
  giveBack?(ids: Runs): Promise<void> | void
  /** Returns all that is unsettled. It never rejects. */
  close(): Promise<void>
}

/** `unfaithful`: nothing was sent, since the copy would differ. `refused`: the broker did not take it this time. */
export type CopyResult = 'confirmed' | 'refused' | 'unfaithful'

export interface Copier<M> {
  /** Rejects, with nothing sent, unless copies can go to this queue. */
  prepare(queue: string): Promise<void>
  /** With a trail, the copy goes back to the queue that it came from. */
  send(delivery: Delivery<M>, queue: string, trail?: Trail): Promise<CopyResult>
}

export interface Census {
  /** Messages that no consumer holds. */
  ready: number
  consumers: number
}

export interface Sink<M> {
  deliver(delivery: Delivery<M>): void
  /** The source can go no further. With no error, the broker ended the consumer, as when its queue is deleted. */
  end(error?: Error): void
  /** A lane is gone and the broker has its deliveries back, but another can be opened. */
  interrupt(): void
}

export interface Source<M> {
  /** `refills`: settling makes room for another delivery. `spends`: it does not. `fixed`: the user's own setting rules. */
  readonly window: 'refills' | 'spends' | 'fixed'
  readonly copier: Copier<M>
  /** The broker's answer shows that it left out the filter that it was offered. */
  readonly ignoresFilter?: boolean
  openLane(): Lane
  /** A lane beside those that are open, or nothing if there is no room for one. Absent where `openLane` is all there is. */
  openSpareLane?: ((mayConnect: boolean) => Promise<Lane | undefined>) | undefined
  census?(): Promise<Census>
  /** It never rejects. */
  close(): Promise<void>
}
