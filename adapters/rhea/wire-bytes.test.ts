import rhea from 'rhea'
import { expect, test } from 'vitest'
import { findEntry, findField, Section } from './wire-bytes.ts'

const { types } = rhea

test('an entry is found behind values of every shape', () => {
  const application_properties = {
    long: 'x'.repeat(300),
    list: [1, { flag: 2 }],
    array: types.wrap_array([1, 2], 0x71),
    described: types.wrap_described('v', 'kind'),
    uuid: types.wrap_uuid(Buffer.alloc(16)),
    nothing: null,
    flág: 5,
    flag: types.Boolean(1),
  }
  const bytes = rhea.message.encode({ message_annotations: { flag: 'other' }, application_properties, body: 'flag' })
  expect(bytes[findEntry(bytes, Section.applicationProperties, 'flag')]).toBe(0x56)
  expect(bytes[findEntry(bytes, Section.annotations, 'flag')]).toBe(0xa1)
  expect(bytes[findEntry(bytes, Section.applicationProperties, 'flág') + 1]).toBe(5)
  for (const missing of ['missing', 'fla', 'flagV', 'flá'])
    expect(findEntry(bytes, Section.applicationProperties, missing)).toBeUndefined()
})

test('a section may be named by its symbol', () => {
  const writer = new types.Writer()
  writer.write(
    types.described(types.wrap_symbol('amqp:application-properties:map'), types.wrap_map({ n: types.Boolean(0) })),
  )
  const bytes = writer.toBuffer()
  expect(bytes[findEntry(bytes, Section.applicationProperties, 'n')]).toBe(0x56)
  expect(findField(bytes, 0)).toBeUndefined()
})

test('a field is found behind unset ones', () => {
  const bytes = rhea.message.encode({ subject: 's', correlation_id: Buffer.alloc(16) })
  expect(bytes[findField(bytes, 5)]).toBe(0x98)
})
