import type { Dispatcher } from '../dispatcher.ts'
import type { Keeping } from '../keeping.ts'
import type { Delivery, Lane, Source } from '../source.ts'
import type { Keeper } from './keeper.ts'
import { HANDLER_PATIENCE, POLL } from './pace.ts'
import type { Places } from './places.ts'

const SMALLEST_STEP = 32
const LARGEST_STEP = { messages: 1024, whenCopying: 512, bytes: 16 * 2 ** 20 }
/** RabbitMQ walks past all that a channel or session holds for each acknowledgement, so none gets to hold much more. */
const LANE_SIZE = { usual: 1024, ofConnection: 4096 }

const roomOf = ({ room }: { room: number }): number => Math.max(room, 0)
const prefetchOf = ({ prefetch }: { prefetch: number }): number => prefetch

/** Decides how many deliveries may arrive, and on which lane. */
export class Intake<M> {
  readonly #source: Source<M>
  readonly #dispatcher: Dispatcher<M>
  readonly #keeping: Keeping | undefined
  readonly #keeper: Keeper<M>
  readonly #forwarding: ReadonlySet<unknown>
  readonly #lanes = new Set<Lane>()
  #current: Lane | undefined
  /** Zero while the flow is stopped. */
  #window = 0
  #arrivedInWindow = 0
  #heldAtWidening = 0
  #widenedAt = 0
  #isYielding = false
  #meanBytes: number | undefined

  constructor(
    source: Source<M>,
    dispatcher: Dispatcher<M>,
    keeping: Keeping | undefined,
    keeper: Keeper<M>,
    forwarding: ReadonlySet<unknown>,
  ) {
    this.#keeper = keeper
    this.#forwarding = forwarding
    this.#source = source
    this.#dispatcher = dispatcher
    this.#keeping = keeping
  }

  /** Our share of the queue's consumer count. */
  get consumers(): number {
    return [...this.#lanes].reduce((sum, lane) => sum + lane.consumers, 0)
  }

  /** Whether the flow can be stopped while deliveries stay ours. */
  get canStop(): boolean {
    return !this.#current || this.#current.stop !== undefined
  }

  get isFull(): boolean {
    return !this.#current || this.#current.free <= 0
  }

  note({ bytes }: Delivery<M>): void {
    this.#arrivedInWindow++
    this.#meanBytes = ((this.#meanBytes ?? bytes) * 15 + bytes) / 16
  }

  /** Silence may be a slow broker or link. A backlog would fill the window, or send far more than new messages do. */
  async isAtEnd(): Promise<boolean> {
    const lane = this.#current
    if (!lane) return true
    const before = this.#arrivedInWindow
    // A queue pauses for longer, the more of its messages are held.
    await lane.flush?.(POLL.holding + this.#keeper.size / 100)
    return this.#arrivedInWindow - before < Math.min(lane.free, SMALLEST_STEP)
  }

  /** The window that serves the handlers, with some to spare for what will not match. */
  get size(): number {
    const { window } = this.#source
    const wanted = this.#dispatcher.total(
      window === 'spends' ? roomOf : prefetchOf,
      window === 'fixed' ? Infinity : LARGEST_STEP.messages,
    )
    if (window === 'fixed') return wanted
    const isCautious = this.#meanBytes === undefined && (wanted === Infinity || this.#keeping?.copies === 'all')
    const unmatched = this.#keeper.kept + this.#forwarding.size
    return Math.min(
      isCautious ? SMALLEST_STEP : this.largest,
      wanted + (unmatched && Math.max(unmatched, SMALLEST_STEP)),
    )
  }

  get largest(): number {
    const fitting = Math.ceil(LARGEST_STEP.bytes / (this.#meanBytes || 1))
    return Math.min(fitting, this.#keeping?.copies === 'all' ? LARGEST_STEP.whenCopying : LARGEST_STEP.messages)
  }

  get needsWidening(): boolean {
    const { window } = this.#source
    if (window === 'fixed') return !this.#current
    if (!this.#dispatcher.isHungry || this.#forwarding.size >= this.largest) return false
    if (this.#isRunningOut) return false
    if (!this.#current || this.#window === 0 || this.isFull) return true
    // Credit is cheap to top up, and the broker idles while it has none.
    if (window === 'spends') return this.#current.free * 8 < this.size * 7
    if (this.#isYielding !== this.#keeper.shouldYield) return true
    const isClogged = (this.#keeper.size - this.#heldAtWidening) * 2 >= this.#window
    return isClogged || (this.#arrivedInWindow >= this.#window && this.size >= this.#window * 2)
  }

  async widen(size = this.size): Promise<void> {
    const isDeep = this.#isLaneFull && (this.canStop || this.#hasRunOut)
    if (isDeep) await this.pause()
    if (isDeep || (!this.#current && this.#lanes.size > 0 && this.#source.openSpareLane)) {
      // Once there can be no more lanes, they share what is to come.
      this.#current = (await this.#source.openSpareLane?.(this.#heldOnLane > 0)) ?? this.#emptiestLane
    }
    this.#current ??= this.#source.openLane()
    this.#lanes.add(this.#current)
    this.#isYielding = this.#keeper.shouldYield
    await this.#adjust((lane) => lane.widen(size, this.#isYielding))
    this.#window = size
    this.#arrivedInWindow = 0
    this.#heldAtWidening = this.#keeper.size
    this.#widenedAt = performance.now()
  }

  /** Lets what is on its way arrive, and no more. */
  async pause(): Promise<void> {
    await this.#adjust((lane) => lane.stop?.())
    this.#window = 0
  }

  async stop(): Promise<void> {
    await this.pause()
    if (!this.#keeping?.anchored) this.#current = undefined
  }

  /** Returns deliveries to their places, in the order in which they came. */
  async returnInPlace(places: Places): Promise<void> {
    await Promise.all(
      [...this.#lanes].map((lane) => {
        const ids = places.on(lane)
        return ids && lane.giveBack?.(ids)
      }),
    )
  }

  get hasEmptyLane(): boolean {
    if (this.#lanes.size > (this.#current ? 1 : 0)) for (const lane of this.#lanes) if (this.#isEmpty(lane)) return true
    return false
  }

  async closeEmptyLanes(): Promise<void> {
    await Promise.all([...this.#lanes].filter((lane) => this.#isEmpty(lane)).map((lane) => this.#close(lane)))
  }

  async close(): Promise<void> {
    await Promise.all([...this.#lanes].map((lane) => this.#close(lane)))
  }

  /** What a handler finished while its acknowledgement could not go out, a crash would repeat. */
  #adjust(change: (lane: Lane) => Promise<void> | undefined): Promise<void> | undefined {
    const lane = this.#current
    return lane?.defersAcks ? this.#dispatcher.withhold(() => change(lane)) : lane && change(lane)
  }

  get #heldOnLane(): number {
    return this.#current ? this.#keeper.inPlaceOn(this.#current) : 0
  }

  get #isLaneFull(): boolean {
    if (!this.#current || !this.#source.openSpareLane || this.#keeping?.anchored) return false
    return this.canStop ? this.#current.unsettled >= LANE_SIZE.usual : this.#heldOnLane >= LANE_SIZE.ofConnection
  }

  /** All of the lane's window is held, so nothing more can arrive on it. */
  get #hasRunOut(): boolean {
    const lane = this.#current as Lane
    return lane.free <= 0 && this.#heldOnLane === lane.unsettled
  }

  /** Two lanes that flow at once would mix the order, so a full one that cannot be stopped is given time to run out. */
  get #isRunningOut(): boolean {
    if (this.canStop || !this.#isLaneFull || this.#hasRunOut) return false
    return performance.now() - this.#widenedAt < HANDLER_PATIENCE
  }

  get #emptiestLane(): Lane | undefined {
    return [...this.#lanes].sort((a, b) => a.unsettled - b.unsettled)[0]
  }

  /** Lanes that can give back only by closing are stopped only when they have nothing else. */
  #isEmpty(lane: Lane): boolean {
    return lane !== this.#current && !lane.isSettling && (lane.unsettled === 0 || (!lane.giveBack && !this.#current))
  }

  #close(lane: Lane): Promise<void> {
    if (lane === this.#current) this.#current = undefined
    this.#lanes.delete(lane)
    return lane.close()
  }
}
