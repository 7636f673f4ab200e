import { expect, test } from 'vitest'
import { compile } from '../evaluate/selector.ts'
import { brokers, unknown } from './index.ts'

// A broker drops a durable subscription's backlog when its text changes by one byte. A change to a line of these files
// is therefore a loss of messages for users who upgrade: never update them to make this test pass.

const SELECTORS = [
  "color = 'red'",
  "color <> 'red'",
  "NOT color = 'red'",
  "'red' = color",
  "note = 'it''s: a\nb\\c'",
  "mode IN ('PERSISTENT', 'x')",
  "zone NOT IN ('eu', 'us')",
  "NOT zone NOT IN ('eu')",
  "name LIKE 'a_%'",
  "name LIKE 'a%'",
  "name NOT LIKE '50#%!' ESCAPE '#'",
  "name LIKE '%a%b.c%'",
  "name LIKE 'a%b%c%d%e%f%g'",
  'a IS NULL OR NOT b IS NULL',
  'vip',
  'NOT vip',
  'vip <> TRUE',
  '(cost > 1) = FALSE',
  'orderCost >= 1000',
  '100 > cost',
  'cost = 0',
  'cost <> 2.5',
  'cost BETWEEN 100 AND 1e21',
  'cost NOT BETWEEN -1 AND 1.1f',
  'n = 1 OR n = 2 OR m = 3',
  'id = 9007199254740993',
  'id <= 9223372036854775807',
  'id < 9.223372036854775808E18',
  'price * 1.2 > 100',
  '10 - n <> 4',
  'price * count > 100',
  '-a / (b - 1) <= c',
  'a / b > 1',
  'a = b',
  'a < b',
  "shirtType = 'polo' AND JMSPriority > 8 AND male = true",
  'JMSPriority = 9',
  "JMSDeliveryMode = 'PERSISTENT'",
  "JMSDeliveryMode LIKE 'NON%'",
  'JMSTimestamp < 1700000000000',
  "JMSType = 'order' AND n = 1",
  "JMSCorrelationID IN ('c1', '7')",
  "JMSMessageID = 'urn:uuid:00112233-4455-6677-8899-aabbccddeeff'",
  "JMSMessageID LIKE 'm%'",
  "JMSXGroupID = 'g'",
  'JMSXGroupSeq < 3',
  'JMSXDeliveryCount > 1',
  "\"x-tier\" = 'gold' AND tag = 'a'",
  "é = 'a' OR xpath = 'b'",
  '1 = 1',
  '1 = 2',
]

const paths = [...brokers, unknown].flatMap((broker) =>
  broker.protocols
    .filter((protocol) => broker.translate(compile("a = 'b'"), protocol).text)
    .map((protocol) => ({
      broker,
      protocol,
      file: `${broker.name.split(' ').findLast((word) => word !== 'broker')}-${protocol}`.toLowerCase(),
    })),
)

test.each(paths)('the text pushed to $file is the same as ever', async ({ broker, protocol, file }) => {
  const entries = SELECTORS.map((text) => {
    const lines = [false, true].flatMap((convertStrings) => {
      const selector = compile(text, { convertStrings })
      const { text: pushed = '(nothing)', exact } = broker.translate(selector, protocol)
      const { rest } = broker.verbatim(selector, protocol)
      const label = convertStrings ? 'converting' : 'typed'
      return [`  ${label}, ${exact ? 'exact' : 'superset'}: ${pushed}`, ...(rest ? [`  ${label}, rest: ${rest}`] : [])]
    })
    return [text, ...lines].join('\n')
  })
  await expect(`${entries.join('\n\n')}\n`).toMatchFileSnapshot(`golden/${file}.txt`)
})
