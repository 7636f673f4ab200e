# The three brokers on fixed loopback ports, with the login test / secret: docker compose up --wait
# Needs Compose 2.23.1 or later, for the inline files at the end.
name: jms-selector

x-healthcheck: &healthcheck
  test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/5672 && </dev/tcp/127.0.0.1/61613"]
  interval: 5s
  start_period: 2m

services:
  artemis:
    image: apache/artemis:2.57.0
    environment:
      ARTEMIS_USER: test
      ARTEMIS_PASSWORD: secret
    ports:
      - 127.0.0.1:5672:5672 # AMQP 1.0
      - 127.0.0.1:61613:61613 # STOMP, over TCP and WebSocket
      - 127.0.0.1:61616:61616 # core
    healthcheck: *healthcheck

  classic:
    image: apache/activemq:6.3.2
    configs:
      - source: activemq.xml
        target: /opt/apache-activemq/conf/activemq.xml
    ports:
      - 127.0.0.1:5673:5672 # AMQP 1.0
      - 127.0.0.1:61623:61613 # STOMP
      - 127.0.0.1:61624:61614 # STOMP over WebSocket
      - 127.0.0.1:61626:61616 # OpenWire
    healthcheck: *healthcheck

  rabbitmq:
    image: rabbitmq:4.2.5
    environment:
      RABBITMQ_DEFAULT_USER: test
      RABBITMQ_DEFAULT_PASS: secret
    configs:
      - source: enabled_plugins
        target: /etc/rabbitmq/enabled_plugins
    ports:
      - 127.0.0.1:5674:5672 # AMQP 1.0 and 0-9-1
      - 127.0.0.1:61633:61613 # STOMP
      - 127.0.0.1:15674:15674 # STOMP over WebSocket, at /ws
    healthcheck: *healthcheck

configs:
  enabled_plugins:
    content: |
      [rabbitmq_stomp,rabbitmq_web_stomp].
  # The image's own file opens OpenWire only.
  activemq.xml:
    content: |
      <beans xmlns="http://www.springframework.org/schema/beans" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
             xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
                                 http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
        <broker xmlns="http://activemq.apache.org/schema/core" dataDirectory="/opt/apache-activemq/data">
          <destinationPolicy><policyMap><policyEntries>
            <policyEntry topic="&gt;"><pendingMessageLimitStrategy>
              <constantPendingMessageLimitStrategy limit="1000"/>
            </pendingMessageLimitStrategy></policyEntry>
          </policyEntries></policyMap></destinationPolicy>
          <plugins><simpleAuthenticationPlugin><users>
            <authenticationUser username="test" password="secret" groups="users"/>
          </users></simpleAuthenticationPlugin></plugins>
          <systemUsage><systemUsage>
            <memoryUsage><memoryUsage percentOfJvmHeap="70"/></memoryUsage>
          </systemUsage></systemUsage>
          <transportConnectors>
            <transportConnector uri="tcp://0.0.0.0:61616"/>
            <transportConnector uri="ws://0.0.0.0:61614"/>
            <transportConnector uri="amqp://0.0.0.0:5672"/>
            <transportConnector uri="stomp://0.0.0.0:61613"/>
          </transportConnectors>
        </broker>
      </beans>
