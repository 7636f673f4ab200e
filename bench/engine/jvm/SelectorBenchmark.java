package bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.selector.filter.Filterable;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.filter.NonCachedMessageEvaluationContext;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.Blackhole;

/** The brokers' own selector engines, on the selectors and messages in the working directory. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@State(Scope.Thread)
public class SelectorBenchmark {
  interface Compiled {
    boolean matches(Object message) throws Exception;
  }

  /** A plain map, which spares Artemis the locking and decoding that a real message costs it. */
  record ArtemisMessage(Map<SimpleString, Object> values) implements Filterable {
    public Object getProperty(SimpleString name) { return values.get(name); }
    public <T> T getBodyAs(Class<T> type) { return null; }
    public Object getLocalConnectionId() { return null; }
  }

  @Param({"artemis", "classic"})
  public String engine;

  /** A line of selectors.txt, for evaluation. */
  @Param("-1")
  public int line;

  private List<String> selectors;
  private Object[] messages;
  private Compiled compiled;

  @Setup
  public void setUp() throws Exception {
    selectors = Files.readAllLines(Path.of("selectors.txt"));
    if (line < 0) return;
    List<Object> read = new ArrayList<>();
    for (String text : Files.readAllLines(Path.of("messages.tsv"))) read.add(toMessage(text.split("\t")));
    messages = read.toArray();

    // As in a broker, and in the JavaScript run, the engine has met every selector before it is timed on one.
    List<String> expected = Files.readAllLines(Path.of("matches.txt"));
    for (int round = 0; round < 5; round++) {
      for (int at = 0; at < selectors.size(); at++) {
        compiled = compile(selectors.get(at));
        if (evaluate() != Integer.parseInt(expected.get(at))) {
          throw new IllegalStateException(engine + " picks other messages for " + selectors.get(at));
        }
      }
    }
    compiled = compile(selectors.get(line));
  }

  @Benchmark
  public int evaluate() throws Exception {
    int count = 0;
    for (Object message : messages) if (compiled.matches(message)) count++;
    return count;
  }

  @Benchmark
  public void compileAll(Blackhole sink) throws Exception {
    for (String selector : selectors) sink.consume(compile(selector));
  }

  private Compiled compile(String selector) throws Exception {
    if (engine.equals("artemis")) {
      var expression = org.apache.activemq.artemis.selector.impl.SelectorParser.parse(selector);
      return message -> expression.matches((Filterable) message);
    }
    var expression = org.apache.activemq.selector.SelectorParser.parse(selector);
    return message -> expression.matches((NonCachedMessageEvaluationContext) message);
  }

  /** The fields come in threes: name, type, value. */
  private Object toMessage(String[] fields) throws Exception {
    Map<SimpleString, Object> values = new HashMap<>();
    ActiveMQMessage message = new ActiveMQMessage();
    for (int at = 0; at < fields.length; at += 3) {
      String name = fields[at];
      String text = fields[at + 2];
      Object value = switch (fields[at + 1]) {
        case "int" -> (Object) Integer.valueOf(text);
        case "number" -> (Object) Double.valueOf(text);
        case "boolean" -> (Object) Boolean.valueOf(text);
        default -> text;
      };
      if (engine.equals("artemis")) values.put(SimpleString.of(name), value);
      else message.setObjectProperty(name, value);
    }
    if (engine.equals("artemis")) return new ArtemisMessage(values);
    var context = new NonCachedMessageEvaluationContext();
    context.setMessageReference(message);
    return context;
  }
}
