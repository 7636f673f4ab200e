import { numberIn } from './wire.ts'

/** When a message expires at the latest, given the milliseconds that it had to live when the broker took it. */
export function deadlineOf(timeToLive: number, receivedAt: number, brokerTimestamp: unknown): number {
  // RabbitMQ says when it took a message only if it is configured to. Otherwise that was no later than now.
  return Math.min(receivedAt, numberIn(brokerTimestamp) || Infinity) + timeToLive
}

/** The time to live of a copy that must not outlive the message. */
export const timeLeft = (deadline: number): number => Math.max(0, Math.floor(deadline - Date.now()))
