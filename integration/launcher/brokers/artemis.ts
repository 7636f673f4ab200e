import { javaNeeds, javaWith } from '../install/java.ts'
import { host, type Ports, password, type Recipe, username } from '../recipe.ts'

const version = '2.57.0'
const modules = ['jakarta-server', 'amqp-protocol', 'stomp-protocol']
const noAuditLog = '-Dorg.slf4j.simpleLogger.log.org.apache.activemq.audit=off'

export const artemis: Recipe<'jms'> = {
  title: 'ActiveMQ Artemis',
  needs: javaNeeds,
  image: {
    name: `apache/artemis:${version}`,
    ports: { stomp: 61613, amqp: 5672, jms: 61616 },
    environment: { ARTEMIS_USER: username, ARTEMIS_PASSWORD: password },
  },
  webSocket: (ports) => ({ port: ports.stomp, path: '' }),
  async command(ports, _directory, progress) {
    const artifacts = modules.map((module) => `org.apache.artemis:artemis-${module}:${version}`)
    return {
      argv: [...(await javaWith(`artemis-${version}`, artifacts, progress)), noAuditLog, 'Artemis.java'],
      files: { 'Artemis.java': main, 'broker.xml': brokerXml(ports) },
    }
  },
}

const main = `
import java.io.File;
import org.apache.activemq.artemis.core.config.impl.SecurityConfiguration;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;
import org.apache.activemq.artemis.spi.core.security.jaas.InVMLoginModule;

class Artemis {
  public static void main(String[] args) throws Exception {
    var users = new SecurityConfiguration();
    users.addUser("${username}", "${password}");
    users.addRole("${username}", "amq");
    var broker = new EmbeddedActiveMQ()
        .setConfigResourcePath(new File("broker.xml").toURI().toString())
        .setSecurityManager(new ActiveMQJAASSecurityManager(InVMLoginModule.class.getName(), users))
        .start();
    if (!broker.getActiveMQServer().isActive()) System.exit(1);
    Thread.currentThread().join();
  }
}`

const permissions = [
  ...['Address', 'DurableQueue', 'NonDurableQueue'].flatMap((thing) => [`create${thing}`, `delete${thing}`]),
  ...['send', 'consume', 'browse', 'manage'],
]

/** The settings that `artemis create` writes, where they differ from the schema's defaults. */
function brokerXml(ports: Ports<'jms'>): string {
  const acceptor = (name: string, port: number, protocols: string) =>
    `<acceptor name="${name}">tcp://${host}:${port}?protocols=${protocols}</acceptor>`
  const queue = (name: string) => `<address name="${name}"><anycast><queue name="${name}"/></anycast></address>`
  return `<configuration xmlns="urn:activemq"><core xmlns="urn:activemq:core">
  <name>localhost</name>
  <max-redelivery-records>1</max-redelivery-records>
  <journal-type>NIO</journal-type>
  <journal-pool-files>10</journal-pool-files>
  <journal-buffer-timeout>500000</journal-buffer-timeout>
  <critical-analyzer-policy>HALT</critical-analyzer-policy>
  <!-- Not stock: at 90, every producer would hang on a developer's nearly full disk. -->
  <max-disk-usage>-1</max-disk-usage>
  <acceptors>
    ${acceptor('artemis', ports.jms, 'CORE,AMQP,STOMP')}
    ${acceptor('amqp', ports.amqp, 'AMQP')}
    ${acceptor('stomp', ports.stomp, 'STOMP')}
  </acceptors>
  <security-settings>
    <security-setting match="#">
      ${permissions.map((type) => `<permission type="${type}" roles="amq"/>`).join('')}
    </security-setting>
  </security-settings>
  <address-settings>
    <address-setting match="#">
      <dead-letter-address>DLQ</dead-letter-address>
      <expiry-address>ExpiryQueue</expiry-address>
      <address-full-policy>PAGE</address-full-policy>
      <auto-delete-queues>false</auto-delete-queues>
      <auto-delete-addresses>false</auto-delete-addresses>
      <page-size-bytes>10M</page-size-bytes>
      <max-read-page-messages>-1</max-read-page-messages>
      <max-read-page-bytes>20M</max-read-page-bytes>
    </address-setting>
  </address-settings>
  <addresses>${queue('DLQ')}${queue('ExpiryQueue')}</addresses>
</core></configuration>`
}
