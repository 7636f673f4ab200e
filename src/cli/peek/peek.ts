import type { Explanation, Selector } from '../../index.ts'
import { type Address, type ConnectFlags, toAddress } from '../connect/address.ts'
import { AmqplibSession } from '../connect/amqplib.ts'
import { RheaSession } from '../connect/rhea.ts'
import { StompSession } from '../connect/stomp.ts'
import { Exit, Failure } from '../exit.ts'
import { toJson } from '../json.ts'
import { convertsOver } from '../protocols.ts'
import { compileAndWarn, type SelectorFlags, selectorText, showExplanation } from '../selector-input.ts'
import { counted, type Terminal } from '../terminal.ts'
import { type Look, type Seen, type Target, toTarget } from './look.ts'
import { peekOverAmqplib } from './over-amqplib.ts'
import { peekOverRhea } from './over-rhea.ts'
import { peekOverStomp } from './over-stomp.ts'
import { readable, showMessage } from './show.ts'

export interface PeekFlags extends SelectorFlags, ConnectFlags {
  topic?: boolean
  limit: number
  timeout: number
  explain?: boolean
  allowReordering?: boolean
  allowUnchecked?: boolean
  json?: boolean
}

export async function peek(
  [url = '', destination = '', argument]: string[],
  flags: PeekFlags,
  terminal: Terminal,
): Promise<number> {
  const address = toAddress(url, flags, terminal)
  const target = toTarget(destination, flags.topic)
  const text = await selectorText(argument, flags, terminal)
  const selector = compileAndWarn(text, convertsOver(address.protocol, flags.convertStrings), terminal)
  const look = new ShownLook(target, selector, flags, terminal)
  const stop = AbortSignal.any([look.enough, terminal.out.broken, terminal.trapInterrupts()])
  try {
    await read(address, look, stop)
  } catch (error) {
    if (!stop.aborted || error !== stop.reason || error instanceof Failure) throw error
  } finally {
    look.end()
  }
  return look.matched > 0 ? Exit.yes : Exit.no
}

function read(address: Address, look: Look, stop: AbortSignal): Promise<void> {
  if (address.protocol === 'stomp') return new StompSession(address, stop).use((each) => peekOverStomp(each, look))
  if (address.protocol === 'amqp-1.0') return new RheaSession(address, stop).use((each) => peekOverRhea(each, look))
  return new AmqplibSession(address, stop).use((each) => peekOverAmqplib(each, look))
}

/** Shows what is seen, and says when that is enough. */
class ShownLook implements Look {
  readonly target: Target
  readonly selector: Selector
  readonly wantsAll: boolean
  readonly allowsReordering: boolean
  readonly allowsUnchecked: boolean
  matched = 0
  readonly #flags: PeekFlags
  readonly #terminal: Terminal
  readonly #enough = new AbortController()
  #seen = 0
  #shown = 0
  #kind: string | undefined
  #isFiltered = false
  #firstMiss: Explanation | undefined
  #timer: NodeJS.Timeout | undefined

  constructor(target: Target, selector: Selector, flags: PeekFlags, terminal: Terminal) {
    this.target = target
    this.selector = selector
    this.wantsAll = flags.explain === true
    this.allowsReordering = flags.allowReordering === true
    this.allowsUnchecked = flags.allowUnchecked === true
    this.#flags = flags
    this.#terminal = terminal
  }

  get enough(): AbortSignal {
    return this.#enough.signal
  }

  begin(kind: 'queue' | 'stream' | 'topic'): void {
    const { timeout } = this.#flags
    this.#kind = kind
    if (kind === 'topic') this.note(`listening to the topic ${this.target.name} for ${timeout} s, or until Ctrl-C`)
    const unfinished = new Failure('incomplete', `the ${kind} was not read to its end in ${timeout} s. Raise --timeout`)
    this.#timer = setTimeout(() => this.#enough.abort(kind === 'topic' ? undefined : unfinished), timeout * 1000)
  }

  filtersUpstream(): void {
    this.#isFiltered = true
  }

  see(message: Seen): void {
    if (this.enough.aborted) return
    const { out } = this.#terminal
    const { json, limit } = this.#flags
    const matches = this.#isFiltered || this.selector.matches(message)
    this.#seen++
    if (matches) this.matched++
    else this.#firstMiss ??= this.selector.explain(message)
    if (!matches && !this.wantsAll) return

    const explanation = this.wantsAll ? this.selector.explain(message) : undefined
    if (json)
      out.line(toJson({ ...message, body: readable(message.body), ...(explanation && { matches, explanation }) }))
    else {
      const title = explanation
        ? `message ${this.#seen}: ${matches ? 'matches' : 'does not match'}`
        : `match ${this.matched}`
      out.line(`${out.paint('bold', title)}\n${showMessage(message, out)}`)
      if (explanation) out.line(showExplanation(explanation, out))
    }
    if (++this.#shown === limit) this.#enough.abort()
  }

  note(text: string): void {
    this.#terminal.err.labelled('note', text)
  }

  room(): Promise<unknown> {
    return this.#terminal.out.flushed()
  }

  end(): void {
    clearTimeout(this.#timer)
    const { out, err } = this.#terminal
    this.#enough.abort()
    if (!this.#kind || out.broken.aborted) return
    const found = this.#isFiltered
      ? `${counted(this.matched, 'message')} matched`
      : `${this.matched.toLocaleString('en')} of ${counted(this.#seen, 'message')} matched`
    if (this.#shown > 0 && this.#shown === this.#flags.limit) this.note(`${found}; there may be more beyond --limit`)
    else if (this.#seen === 0 && !this.#isFiltered) this.note('no message was seen')
    else if (this.matched > 0 || this.wantsAll) this.note(found)
    else if (!this.#firstMiss) this.note(this.#isFiltered ? `${found}; --explain shows the others, and why` : found)
    else {
      this.note(`${found}. On the first:`)
      err.line(showExplanation(this.#firstMiss, err))
    }
  }
}
