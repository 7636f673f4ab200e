import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.*;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Sends a TextMessage for each line of standard input, and prints the timestamp and id it was given.
 *
 * <p>Arguments: the class of a ConnectionFactory, a URL, a user and a password. A line is URL-encoded
 * like a form: {@code queue=orders&body=hello&JMSPriority=9&short:size=40&string:color=red}.
 */
class JmsProducer {
  public static void main(String[] args) {
    // Providers keep threads running, so every way out is an explicit exit.
    try {
      var factory = (ConnectionFactory) Class.forName(args[0]).getConstructor(String.class).newInstance(args[1]);
      try (var connection = factory.createConnection(args[2], args[3])) {
        connection.setExceptionListener(JmsProducer::fail);
        var session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = lines.readLine()) != null; ) {
          var sent = send(session, fields(line));
          System.out.println(sent.getJMSTimestamp() + " " + sent.getJMSMessageID());
        }
      }
      System.exit(0);
    } catch (Exception failure) {
      fail(failure);
    }
  }

  static void fail(Exception failure) {
    failure.printStackTrace();
    System.exit(1);
  }

  static Map<String, String> fields(String line) {
    var fields = new LinkedHashMap<String, String>();
    for (var field : line.split("&")) {
      var parts = field.split("=", 2);
      fields.put(URLDecoder.decode(parts[0], UTF_8), URLDecoder.decode(parts[1], UTF_8));
    }
    return fields;
  }

  static Message send(Session session, Map<String, String> fields) throws JMSException {
    var message = session.createTextMessage(fields.get("body"));
    if (fields.containsKey("JMSType")) message.setJMSType(fields.get("JMSType"));
    if (fields.containsKey("JMSCorrelationID")) message.setJMSCorrelationID(fields.get("JMSCorrelationID"));
    for (var field : fields.entrySet()) {
      var typeAndName = field.getKey().split(":", 2);
      if (typeAndName.length == 2) setProperty(message, typeAndName[0], typeAndName[1], field.getValue());
    }

    var destination = fields.containsKey("queue")
        ? session.createQueue(fields.get("queue"))
        : session.createTopic(fields.get("topic"));
    try (var producer = session.createProducer(destination)) {
      if ("NON_PERSISTENT".equals(fields.get("JMSDeliveryMode"))) producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      if (fields.containsKey("JMSPriority")) producer.setPriority(Integer.parseInt(fields.get("JMSPriority")));
      producer.send(message);
    }
    return message;
  }

  static void setProperty(Message message, String type, String name, String value) throws JMSException {
    switch (type) {
      case "boolean" -> message.setBooleanProperty(name, Boolean.parseBoolean(value));
      case "byte" -> message.setByteProperty(name, Byte.parseByte(value));
      case "short" -> message.setShortProperty(name, Short.parseShort(value));
      case "int" -> message.setIntProperty(name, Integer.parseInt(value));
      case "long" -> message.setLongProperty(name, Long.parseLong(value));
      case "float" -> message.setFloatProperty(name, Float.parseFloat(value));
      case "double" -> message.setDoubleProperty(name, Double.parseDouble(value));
      case "string" -> message.setStringProperty(name, value);
      case "list" -> message.setObjectProperty(name, java.util.List.of(value));
      case "null" -> message.setObjectProperty(name, null);
      default -> throw new IllegalArgumentException("Unknown property type: " + type);
    }
  }
}
