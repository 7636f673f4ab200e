import { parse } from './parse.ts'
import { MAX_DEPTH, MAX_LENGTH, MAX_TERMS, Parser } from './parser.ts'
import { Binding, bindingOf, print } from './printer.ts'
import type { Expression } from './tree.ts'

/** A condition's printed text, with enough about it to join it to another without reading either again. */
export interface Printed {
  text: string
  binding: number
  depth: number
  terms: number
}

export function toPrinted(tree: Expression): Printed {
  const parser = new Parser(print(tree))
  parse(parser.text, parser)
  return { text: parser.text, binding: bindingOf(tree), depth: parser.deepest, terms: parser.terms }
}

function checked(printed: Printed): Printed {
  // Past a limit, the parser throws the error that names it.
  if (printed.depth > MAX_DEPTH || printed.terms > MAX_TERMS || printed.text.length > MAX_LENGTH) parse(printed.text)
  return printed
}

function operand(printed: Printed, least: number): Printed {
  if (printed.binding >= least) return printed
  return { ...printed, text: `(${printed.text})`, binding: Binding.primary, depth: printed.depth + 1 }
}

/** Takes constant time, since JavaScript joins strings without copying them. */
export function printJunction(kind: 'and' | 'or', left: Printed, right: Printed): Printed {
  const binding = Binding[kind]
  const [a, b] = [operand(left, binding), operand(right, binding)]
  return checked({
    text: `${a.text} ${kind.toUpperCase()} ${b.text}`,
    binding,
    depth: Math.max(a.depth, b.depth),
    terms: a.terms + b.terms,
  })
}

export function printNot(printed: Printed): Printed {
  const { text } = operand(printed, Binding.primary)
  return checked({ ...printed, text: `NOT ${text}`, binding: Binding.not, depth: printed.depth + 1 })
}
