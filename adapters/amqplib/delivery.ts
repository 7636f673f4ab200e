import type { ConsumeMessage } from 'amqplib'
import { deadlineOf } from '../../src/consume/expiry.ts'
import type { Delivery, Trail } from '../../src/consume/source.ts'
import { numberIn } from '../../src/consume/wire.ts'
import type { ChannelLane } from './lane.ts'

export const COPY_HEADER = 'x-jms-selector-copy'

/** The JSON in a copy's header: what publishing it again has changed. */
export interface CopyRecord extends Partial<Trail> {
  queue: string
  exchange: string
  routingKey: string
  cc?: unknown
  /** The original's `expiration`, the time that it comes to, and the `expiration` of this copy. */
  expiry?: { original: string; deadline: number; left: string } | undefined
}

export class ChannelDelivery implements Delivery<ConsumeMessage> {
  readonly message: ConsumeMessage
  readonly lane: ChannelLane
  readonly id: number
  readonly bytes: number
  readonly returns: number
  readonly trail: Trail | undefined
  readonly deadline: number | undefined

  constructor(message: ConsumeMessage, lane: ChannelLane, queue: string) {
    const { headers, expiration } = message.properties
    this.message = message
    this.lane = lane
    this.id = message.fields.deliveryTag
    this.bytes = message.content.length
    this.returns = numberIn(headers?.['x-delivery-count']) || 0
    const record = headers?.[COPY_HEADER] === undefined ? undefined : takeRecord(message, queue)
    if (record?.lap !== undefined) this.trail = { lap: record.lap, returns: record.returns ?? 0 }
    if (expiration !== undefined) {
      this.deadline = Math.min(
        record?.expiry?.deadline ?? Infinity,
        deadlineOf(Number(expiration), Date.now(), headers?.timestamp_in_ms),
      )
    }
  }

  accept(): void {
    this.lane.accept(this)
  }

  reject(): void {
    this.lane.refuse(this, false, 'nack')
  }
}

/** Any producer can set the header. */
function parseRecord(header: unknown): CopyRecord | undefined {
  try {
    const record: CopyRecord = JSON.parse(header as string)
    const { exchange, routingKey, lap = '', returns = 0, expiry } = record
    const texts = [exchange, routingKey, lap, expiry ? expiry.original : '']
    const numbers = [returns, expiry ? expiry.deadline : 0]
    return texts.every((text) => typeof text === 'string') && numbers.every(Number.isSafeInteger) ? record : undefined
  } catch {
    return undefined
  }
}

/** Makes a copy look like its original again. A record that has travelled on with other headers no longer applies. */
function takeRecord({ fields, properties }: ConsumeMessage, queue: string): CopyRecord | undefined {
  const headers = properties.headers as Record<string, unknown>
  const record = parseRecord(headers[COPY_HEADER])
  if (!record) return undefined
  delete headers[COPY_HEADER]
  const cameAsCopy = fields.exchange === '' && fields.routingKey === queue && record.queue === queue
  if (!cameAsCopy || record.expiry?.left !== properties.expiration) return undefined

  fields.exchange = record.exchange
  fields.routingKey = record.routingKey
  properties.expiration = record.expiry?.original
  if (record.cc !== undefined) headers.CC = record.cc
  if (record.returns) headers['x-delivery-count'] = record.returns + (numberIn(headers['x-delivery-count']) || 0)
  return record
}
