import { javaNeeds, javaWith } from '../install/java.ts'
import { host, type Ports, password, type Recipe, username } from '../recipe.ts'

const version = '6.3.3'
const modules = ['broker', 'kahadb-store', 'amqp', 'stomp']

// No webSocket: Classic's own needs its activemq-http module and Jetty, so the bridge serves it.
export const classic: Recipe<'jms'> = {
  title: 'ActiveMQ Classic',
  needs: javaNeeds,
  ports: { stomp: 61613, amqp: 5672, jms: 61616 },
  async command(ports, _directory, progress) {
    const artifacts = modules.map((module) => `org.apache.activemq:activemq-${module}:${version}`)
    return {
      argv: [...(await javaWith(`classic-${version}`, artifacts, progress)), 'Classic.java'],
      files: { 'Classic.java': main(ports) },
    }
  },
}

/** In the order they open: STOMP answering means that OpenWire does too. */
function connectorUris(address: string, ports: Ports<'jms'>): string[] {
  return Object.entries({ tcp: ports.jms, amqp: ports.amqp, stomp: ports.stomp }).map(
    ([scheme, port]) => `${scheme}://${address}:${port}?maximumConnections=1000&wireFormat.maxFrameSize=10485760`,
  )
}

/** What the distribution's activemq.xml sets up, without Spring to read it. */
function main(ports: Ports<'jms'>): string {
  return `
import java.util.*;
import org.apache.activemq.broker.*;
import org.apache.activemq.broker.region.policy.*;
import org.apache.activemq.security.*;

class Classic {
  public static void main(String[] args) throws Exception {
    var backlog = new ConstantPendingMessageLimitStrategy();
    backlog.setLimit(1000);
    var topics = new PolicyEntry();
    topics.setTopic(">");
    topics.setPendingMessageLimitStrategy(backlog);
    var policies = new PolicyMap();
    policies.setPolicyEntries(List.of(topics));
    var login = new SimpleAuthenticationPlugin();
    login.setUserPasswords(Map.of("${username}", "${password}"));
    login.setUserGroups(Map.of("${username}", Set.of()));

    var broker = new BrokerService();
    broker.setDestinationPolicy(policies);
    broker.setPlugins(new BrokerPlugin[] {login});
    broker.getManagementContext().setCreateConnector(false);
    broker.getSystemUsage().getMemoryUsage().setPercentOfJvmHeap(70);
    ${connectorUris(host, ports)
      .map((uri) => `broker.addConnector("${uri}");`)
      .join('\n')}
    broker.start();
    broker.waitUntilStopped();
  }
}`
}
