import type { BrokerName } from 'jms-selector/testing'
import { connect as amqplib } from './amqplib.ts'
import type { Connect } from './messaging.ts'
import { connect as rhea } from './rhea.ts'
import { connect as stompjs } from './stompjs.ts'

/** The clients that can talk to each broker. */
export const clientsOf: Record<BrokerName, Record<string, Connect>> = {
  artemis: { stompjs, rhea },
  classic: { stompjs, rhea },
  rabbitmq: { stompjs, rhea, amqplib },
}
