// What this adapter uses of rhea beyond its declared API.
import type { EventEmitter } from 'node:events'
import type { Connection, Container, Delivery, EventContext, Receiver, ReceiverOptions, Session, Typed } from 'rhea'

interface EndpointState {
  local_open: boolean
  remote_open: boolean
  init(): void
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
  _incomplete?: { frames: Buffer[] }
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
  socket: { end(): void }
  socket_ready: boolean
  closed_with_non_fatal_error: boolean
  dispatch: Dispatch
  _register(): void
}

export type RawDelivery = { -readonly [Key in keyof Delivery]: Delivery[Key] }

/** An object's method as rhea defines it, whatever has replaced it on that object. */
export const nativeOf = <T extends object>(target: T): T => Object.getPrototypeOf(target)
