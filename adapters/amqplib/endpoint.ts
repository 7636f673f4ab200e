import type { ConsumeMessage, Options, Replies } from 'amqplib'
import type { Peer } from '../../src/brokers/broker.ts'
import { ignore } from '../../src/consume/alarm.ts'
import { messageOf, refusedByBroker } from '../../src/consume/errors.ts'
import { mayAutoDelete } from '../../src/consume/keeping.ts'
import { EXCLUSIVE, probeSettings, type QueueFacts, typeIn } from '../../src/consume/queue-facts.ts'
import type { Sink, Source } from '../../src/consume/source.ts'
import type { Endpoint } from '../../src/consume/subscribe.ts'
import { ChannelCopier } from './copier.ts'
import { call, closeQuietly, onSpareChannel, openSibling, type RawChannel, type RawConnection } from './internals.ts'
import { ChannelLane } from './lane.ts'
import { wireFor } from './wire.ts'

const NOT_FOUND = 404

export function endpointFor(
  channel: RawChannel,
  found: Replies.AssertQueue,
  options: Options.Consume,
  isExclusive: boolean,
): Endpoint<ConsumeMessage> {
  const { product, version } = channel.connection.serverProperties
  const peer: Peer = { protocol: 'amqp-0-9-1', product, version }
  return {
    peer,
    destination: { protocol: peer.protocol, name: found.queue },
    wire: wireFor(peer),
    obstacleTo: () => undefined,
    async inspect() {
      const facts = isExclusive ? EXCLUSIVE : await inspect(channel, found.queue)
      return facts && { ...facts, consumers: found.consumerCount, isSoleConsumer: options.exclusive }
    },
    openSource: (sink, _filtering, _push, facts) => openSource(channel, found.queue, options, sink, facts),
  }
}

async function inspect(channel: RawChannel, queue: string): Promise<QueueFacts | undefined> {
  const refusalOf = (attempt: (spare: RawChannel) => Promise<unknown>) =>
    onSpareChannel(channel, (spare) => attempt(spare).then(() => undefined, messageOf))
  const refusal = await refusalOf((spare) =>
    call(spare, 'consume', queue, ignore, { arguments: { 'x-stream-offset': 'next' } }),
  )
  const type = typeIn(refusal)
  if (!type) return undefined
  return probeSettings((declaration) => refusalOf((spare) => call(spare, 'assertQueue', queue, declaration)), type)
}

const hasChannelsToSpare = ({ channels, channelMax }: RawConnection): boolean =>
  channels.filter(Boolean).length < channelMax / 2

function openSource(
  sibling: RawChannel,
  queue: string,
  options: Options.Consume,
  sink: Sink<ConsumeMessage>,
  facts: QueueFacts | undefined,
): Source<ConsumeMessage> {
  const openChannel = async () => {
    const channel = await openSibling(sibling)
    channel.on('error', (error: Error & { code?: number }) =>
      sink.end(error.code === NOT_FOUND ? undefined : refusedByBroker(error.message, error)),
    )
    return channel
  }
  let control: Promise<RawChannel> | undefined
  const copier = new ChannelCopier(sibling)
  // Another consumer would start a stream afresh, and an exclusive one allows no other.
  const isFixed = facts?.type === 'stream' || options.exclusive === true
  const setup = {
    queue,
    options,
    sink,
    openChannel,
    isQuorum: facts?.type === 'quorum',
    isAnchored: !isFixed && mayAutoDelete(facts),
  }
  return {
    window: isFixed ? 'fixed' : 'refills',
    copier,
    openLane: () => new ChannelLane(setup),
    openSpareLane: async () => (hasChannelsToSpare(sibling.connection) ? new ChannelLane(setup) : undefined),
    async census() {
      control ??= openChannel()
      const { messageCount, consumerCount } = await call(await control, 'checkQueue', queue)
      return { ready: messageCount, consumers: consumerCount }
    },
    close: async () => void (await Promise.all([control?.then(closeQuietly, ignore), copier.close()])),
  }
}
