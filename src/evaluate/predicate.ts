import type { Check } from './check.ts'
import { type Predicate, toClosure } from './closures.ts'
import { generate } from './codegen.ts'
import type { Scope } from './interpret.ts'
import { type MessageView, readerOf } from './message-view.ts'

export interface CompileOptions {
  /** Text such as `'150'` or `'true'` compares as a number or a boolean. Default: false, as in JMS; over STOMP, true. */
  convertStrings?: boolean | undefined
  /** Evaluate through generated code, where the runtime allows it. Default: true. */
  codegen?: boolean | undefined
}

export function scopeOf<M>(view: MessageView<M>, convert = false): Scope<M> {
  return { convert, read: (name) => readerOf(view, name) }
}

export function toPredicate<M>(check: Check, view: MessageView<M>, options: CompileOptions): Predicate<M> {
  const scope = scopeOf(view, options.convertStrings)
  return (options.codegen !== false && generate(check, view, scope)) || toClosure(check, scope)
}
