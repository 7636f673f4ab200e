import type { Collector, Destination, LiveBroker } from '../support/live.ts'

// A selector under test also takes two markers of its own. They are sent last, and so tell when all else has arrived.

export const withMarker = (text: string, marker = 'end'): string =>
  `marker IS NULL AND (${text}) OR marker = '${marker}'`

/** The lowest priority goes last, and Classic keeps the two delivery modes in separate lines. */
export function publishMarkers(live: LiveBroker, destination: Destination, markers = ['end']): Promise<unknown> {
  const messages = markers.flatMap((marker) =>
    (['PERSISTENT', 'NON_PERSISTENT'] as const).map((JMSDeliveryMode) => ({
      body: marker,
      headers: { JMSDeliveryMode, JMSPriority: 0 },
      properties: { marker },
    })),
  )
  return live.publish('amqp10', destination, messages)
}

/** All that arrived ahead of the markers, sorted. */
export async function arrivals(bodies: Collector<string>, marker = 'end', awaited = 'the markers'): Promise<string[]> {
  const all = await bodies.until((items) => items.filter((body) => body === marker).length === 2, awaited)
  return all.filter((body) => body !== marker).sort()
}
