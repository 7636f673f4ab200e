export const Exit = {
  yes: 0,
  no: 1,
  badInput: 2,
  badSelector: 3,
  broker: 4,
  unsafe: 5,
  incomplete: 6,
  noClient: 7,
} as const

/** Ends the command with one line on standard error. */
export class Failure extends Error {
  readonly exitCode: number

  constructor(kind: keyof typeof Exit, message: string) {
    super(message)
    this.exitCode = Exit[kind]
  }
}
