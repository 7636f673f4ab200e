import { Client } from '@stomp/stompjs'
import { compile } from 'jms-selector'
import { withSelectors } from 'jms-selector/stompjs'

const { brokerURL, login, passcode, topic, codegen } = Object.fromEntries(new URLSearchParams(location.search))

function show(list, textContent) {
  document.getElementById(list).append(Object.assign(document.createElement('li'), { textContent }))
}
document.addEventListener('securitypolicyviolation', (event) => show('violations', event.blockedURI))

const client = withSelectors(new Client({ brokerURL, connectHeaders: { login, passcode } }))
client.onConnect = async () => {
  const subscribe = (list, text, pushdown) => {
    const selector = compile(text, { codegen: codegen === 'true' })
    return client.subscribe(
      topic,
      (message) => show(list, message.body),
      { 'subscription-type': 'MULTICAST', selector },
      { pushdown },
    ).ready
  }
  show('plans', (await subscribe('broker', 'orderCost >= 1000', 'auto')).where)
  // The missing quotes are logged as a warning.
  show('plans', (await subscribe('client', 'orderCost <= 100 OR region = north', 'never')).where)
}
client.activate()
