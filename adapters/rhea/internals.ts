// What this adapter uses of rhea beyond its declared API.
import type { EventEmitter } from 'node:events'
import type { Connection, Container, Delivery, EventContext, Receiver, ReceiverOptions, Session, Typed } from 'rhea'

interface EndpointState {
  local_open: boolean
  remote_open: boolean
  /** It is to be opened again on the next connection. */
  was_open?: boolean
  need_open(): boolean
  need_close(): boolean
  remote_opened(): boolean
}

export type Context = EventContext & { format?: number }
type Dispatch = (event: string, context?: Context | Error) => boolean

export interface Attach {
  source?: { filter?: Record<string, unknown> } | null
  offered_capabilities?: string | string[] | null
}

export interface RawReceiver extends Receiver {
  state: EndpointState
  observers: EventEmitter
  credit: number
  delivery_count: number
  issue_flow: boolean
  options: ReceiverOptions
  local: { detach: { closed: boolean }; attach: { source: unknown } }
  remote: { attach?: Attach | undefined }
  _incomplete?: { frames: Buffer[] } | undefined
  dispatch: Dispatch
  /** The one place where a link writes its frames. */
  _process(): void
  _context(more?: object): Context
  on_detach(frame: { performative: { error?: object | undefined } }): void
  on_flow(frame: { performative: { drain?: boolean } }): void
}

export interface RawSession extends Session {
  state: EndpointState
  observers: EventEmitter
  options: Record<string, unknown>
  links: Record<string, unknown>
  incoming: { deliveries: { pop_if(test: () => boolean): number } }
  outgoing: { next_pending_delivery: number; next_delivery_id: number }
  dispatch: Dispatch
  output(performative: Typed): void
  _process(): void
  _get_link(frame: object): RawReceiver
  on_transfer(frame: { payload: Buffer }): void
  on_attach(frame: { performative: { name: string; role: boolean } }): void
}

export interface RawConnection extends Connection {
  container: Container
  state: EndpointState
  local_channel_map: Record<number, RawSession>
  remote: { close?: object }
  socket: { end(): void; setNoDelay?(noDelay: boolean): void; cork?(): void; uncork?(): void }
  conn_established_counter: number
  socket_ready: boolean
  /** The frame that is half read. */
  frame_size: number | undefined
  previous_input: Buffer | undefined
  closed_with_non_fatal_error: boolean
  dispatch: Dispatch
  abort_socket(socket: object): void
  _register(): void
  /** Writes the frames of every session and link. */
  _process(): void
}

export type RawDelivery = { -readonly [Key in keyof Delivery]: Delivery[Key] }

/** A broker attaches even a link that it refuses, but with no terminus, which rhea shows as a typed null. */
export const isTerminus = (terminus: object | null | undefined): boolean => Boolean(terminus && 'described' in terminus)

export const hasUnwrittenSends = ({ local_channel_map }: RawConnection): boolean =>
  Object.values(local_channel_map).some(({ outgoing }) => outgoing.next_pending_delivery < outgoing.next_delivery_id)

/** rhea opens a link or a session again when the broker's answer to opening it crosses our close. */
export function stayClosed(endpoint: RawReceiver | RawSession): void {
  const answer = 'on_begin' in endpoint ? 'on_begin' : 'on_attach'
  const native = Object.getPrototypeOf(endpoint)
  Reflect.set(endpoint, answer, (frame: object) => {
    endpoint.open = () => {
      endpoint.open = native.open
    }
    native[answer].call(endpoint, frame)
  })
}

/** An object's method as rhea defines it, whatever has replaced it on that object. */
export const nativeOf = <T extends object>(target: T): T => Object.getPrototypeOf(target)
