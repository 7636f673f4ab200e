import type { JmsHeaders, JmsMessage } from '../../index.ts'

/** A message to send, and how the table speaks of it. */
export interface Sample extends JmsMessage {
  label: string
}

export interface Case {
  selector: string
  /** What the case is about, where the selector does not show it. */
  about?: string
  convertStrings?: true
  matching: Sample[]
  others: Sample[]
}

const describe = (fields: object): string =>
  Object.entries(fields)
    .map(([name, value]) => `${name} = ${typeof value === 'string' ? `'${value}'` : value}`)
    .join(', ')

const having = (properties: JmsMessage['properties']): Sample => ({
  headers: {},
  properties,
  label: describe(properties),
})
const headed = (headers: JmsHeaders): Sample => ({ headers, properties: {}, label: describe(headers) })
const bare: Sample = { headers: {}, properties: {}, label: 'a message without it' }
const each = (name: string, ...values: (string | number | boolean)[]) =>
  values.map((value) => having({ [name]: value }))

/** What people trip on. The answers are those of the JMS specification. */
export const CASES: Case[] = [
  { selector: "color = 'red'", matching: each('color', 'red'), others: [...each('color', 'blue', 'RED'), bare] },
  { selector: "color <> 'red'", matching: each('color', 'blue'), others: [...each('color', 'red'), bare] },
  { selector: "NOT color = 'red'", matching: each('color', 'blue'), others: [...each('color', 'red'), bare] },
  { selector: "size IN ('S', 'M')", matching: each('size', 'S', 'M'), others: [...each('size', 'L'), bare] },
  { selector: 'coupon IS NULL', matching: [bare], others: each('coupon', 'spring') },
  { selector: "sku LIKE 'A_-%'", matching: each('sku', 'AB-1', 'AC-'), others: each('sku', 'A-1', 'BB-1') },
  { selector: "sku LIKE '%!_%' ESCAPE '!'", matching: each('sku', 'A_1'), others: each('sku', 'AB1') },
  { selector: "city = 'L''Haÿ: Sud'", matching: each('city', "L'Haÿ: Sud"), others: each('city', "L'Hay: Sud") },
  { selector: 'cost >= 1000', matching: each('cost', 1000, 20000), others: [...each('cost', 999), bare] },
  {
    selector: 'cost > 100',
    about: 'text with decimals',
    convertStrings: true,
    matching: each('cost', '150', '150.5'),
    others: each('cost', '99.5', 'free'),
  },
  { selector: 'weight BETWEEN 1 AND 3', matching: each('weight', 1, 2.5), others: each('weight', 0.5, 4) },
  { selector: 'cost * 2 > 100', matching: each('cost', 51), others: each('cost', 50) },
  { selector: 'vip = TRUE', matching: each('vip', true), others: [...each('vip', false), bare] },
  { selector: 'NOT vip', matching: each('vip', false), others: [...each('vip', true), bare] },
  {
    selector: 'buyerId = sellerId',
    matching: [having({ buyerId: 'a', sellerId: 'a' })],
    others: [having({ buyerId: 'a', sellerId: 'b' }), bare],
  },
  {
    selector: 'JMSPriority > 5',
    matching: [headed({ JMSPriority: 9 })],
    others: [headed({ JMSPriority: 5 }), bare],
  },
  {
    selector: "JMSDeliveryMode = 'PERSISTENT'",
    matching: [headed({ JMSDeliveryMode: 'PERSISTENT' })],
    others: [headed({ JMSDeliveryMode: 'NON_PERSISTENT' })],
  },
  {
    selector: "JMSType = 'order'",
    matching: [headed({ JMSType: 'order' })],
    others: [headed({ JMSType: 'refund' }), bare],
  },
  {
    selector: "JMSCorrelationID = 'req-7'",
    matching: [headed({ JMSCorrelationID: 'req-7' })],
    others: [headed({ JMSCorrelationID: 'req-8' }), bare],
  },
  { selector: "mode = 'PERSISTENT'", matching: each('mode', 'PERSISTENT'), others: each('mode', 'DURABLE') },
  {
    selector: "color = 'red' AND cost > 5 OR vip = TRUE",
    matching: [having({ color: 'red', cost: 6 }), having({ color: 'blue', vip: true })],
    others: [having({ color: 'red', cost: 5 }), having({ color: 'blue', cost: 6 })],
  },
]
