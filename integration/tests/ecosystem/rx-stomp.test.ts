import { RxStomp } from '@stomp/rx-stomp'
import { withSelectors } from 'jms-selector/stompjs'
import { test } from 'vitest'
import { WebSocket } from 'ws'
import { describeBrokers } from '../support/index.ts'
import { expectFilteringAcrossACut } from './across-a-cut.ts'

describeBrokers((name) => {
  test("rx-stomp's watch filters across a reconnect", () =>
    expectFilteringAcrossACut({ broker: name, protocol: 'stomp' }, async ({ broker, queue, selector, onBody }) => {
      const rxStomp = new RxStomp()
      withSelectors(rxStomp.stompClient)
      rxStomp.configure({
        webSocketFactory: () => new WebSocket(broker.stompUrl, ['v12.stomp']),
        connectHeaders: { login: broker.username, passcode: broker.password },
        reconnectDelay: 50,
      })
      rxStomp.activate()

      const headers = { ...queue.stomp.subscribeHeaders, selector, ack: 'client-individual' }
      const watching = rxStomp.watch(queue.stomp.destination, headers).subscribe((message) => {
        message.ack()
        onBody(message.body)
      })
      return () => {
        watching.unsubscribe()
        return rxStomp.deactivate()
      }
    }))
})
