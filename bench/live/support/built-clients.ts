import { loadBuilt } from '../../support/built.ts'
import type { Client } from './clients.ts'
import type { Queue } from './queue.ts'

const { connect } = await loadBuilt<typeof import('./clients.ts')>('bench/live/support/clients.ts')

export const PREFETCH = 100

/** A client in this process, on a connection of its own. */
export const clientFor = ({ live, path }: Queue, isWrapped: boolean): Promise<Client> =>
  connect({ broker: live.details, protocol: path.protocol, isWrapped, prefetch: PREFETCH })
