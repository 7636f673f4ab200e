import { javaNeeds, javaWith } from '../install/java.ts'
import { host, type Ports, password, type Recipe, username } from '../recipe.ts'

const version = '6.3.3'
const modules = ['broker', 'kahadb-store', 'amqp', 'stomp']
const imagePorts = { stomp: 61613, amqp: 5672, jms: 61616 }
const slowSubscriberBacklog = 1000
const percentOfHeap = 70

// No webSocket: Classic's own needs its activemq-http module and Jetty, so the bridge serves it.
export const classic: Recipe<'jms'> = {
  title: 'ActiveMQ Classic',
  needs: javaNeeds,
  image: {
    name: 'apache/activemq:6.3.2',
    ports: imagePorts,
    // The image's own file opens OpenWire only.
    files: { '/opt/apache-activemq/conf/activemq.xml': activemqXml() },
  },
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

/** What the distribution's activemq.xml sets up, with a login and without the web console. */
function activemqXml(): string {
  const core = 'http://activemq.apache.org/schema/core'
  const beans = 'http://www.springframework.org/schema/beans'
  const connectors = connectorUris('0.0.0.0', imagePorts).map(
    (uri) => `<transportConnector uri="${uri.replace('&', '&amp;')}"/>`,
  )
  return `<beans xmlns="${beans}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="${beans} ${beans}/spring-beans.xsd ${core} ${core}/activemq-core.xsd">
  <broker xmlns="${core}" dataDirectory="/opt/apache-activemq/data">
    <destinationPolicy><policyMap><policyEntries>
      <policyEntry topic="&gt;"><pendingMessageLimitStrategy>
        <constantPendingMessageLimitStrategy limit="${slowSubscriberBacklog}"/>
      </pendingMessageLimitStrategy></policyEntry>
    </policyEntries></policyMap></destinationPolicy>
    <plugins><simpleAuthenticationPlugin><users>
      <authenticationUser username="${username}" password="${password}" groups="users"/>
    </users></simpleAuthenticationPlugin></plugins>
    <systemUsage><systemUsage>
      <memoryUsage><memoryUsage percentOfJvmHeap="${percentOfHeap}"/></memoryUsage>
    </systemUsage></systemUsage>
    <transportConnectors>${connectors.join('')}</transportConnectors>
  </broker>
</beans>`
}

/** The same as a program, since the modules from Maven come without Spring to read that file. */
function main(ports: Ports<'jms'>): string {
  return `
import java.util.*;
import org.apache.activemq.broker.*;
import org.apache.activemq.broker.region.policy.*;
import org.apache.activemq.security.*;

class Classic {
  public static void main(String[] args) throws Exception {
    var backlog = new ConstantPendingMessageLimitStrategy();
    backlog.setLimit(${slowSubscriberBacklog});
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
    broker.getSystemUsage().getMemoryUsage().setPercentOfJvmHeap(${percentOfHeap});
    ${connectorUris(host, ports)
      .map((uri) => `broker.addConnector("${uri}");`)
      .join('\n')}
    broker.start();
    broker.waitUntilStopped();
  }
}`
}
