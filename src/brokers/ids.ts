// An AMQP id may be text, a number, a UUID or bytes. As a JMS header, each has one spelling whatever the broker.

/** RabbitMQ turns text of this form into a UUID and back, so no other spelling would leave every text id as it was sent. */
export const uuidId = (uuid: string): string => `urn:uuid:${uuid}`

export const binaryId = (hex: string): string => `ID:AMQP_BINARY:${hex.toUpperCase()}`

/** The AMQP type that an id spelled this way may have had, other than string, and the rest of its spelling. */
export function typedId(id: string): [type: 'ULONG' | 'UUID' | 'BINARY', value: string] | undefined {
  const [, ulong, uuid, hex] = id.match(/^(?:(0|[1-9]\d{0,19})|urn:uuid:(.{36})|ID:AMQP_BINARY:(.*))$/) ?? []
  return ulong ? ['ULONG', ulong] : uuid ? ['UUID', uuid] : hex ? ['BINARY', hex] : undefined
}

/** The selectors of Artemis and Classic see every message id with this prefix. */
export const withIdPrefix = (id: string): string => (id.startsWith('ID:') ? id : `ID:${id}`)
