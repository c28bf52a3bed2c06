import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Runs a Debezium engine for each NAME, with the settings in NAME.properties, until it is killed.
 *
 * <p>Each record becomes a line of NAME.events. Its fields are the topic, the key and the value
 * with their schemas, and the key and the value without, with tabs between them. A null is empty.
 * A last field has the names of the headers, with commas between them.
 */
public class Capture {
  public static void main(String[] names) throws IOException {
    for (String name : names) {
      var settings = new Properties();
      try (var file = Files.newBufferedReader(Path.of(name + ".properties"))) {
        settings.load(file);
      }
      var capture = new Capture(Path.of(name + ".events"));
      var engine = DebeziumEngine.create(Connect.class)
                       .using(settings)
                       .notifying(event -> capture.write(event.value()))
                       .using(Capture::exit)
                       .build();
      new Thread(engine).start();
    }
  }

  private static void exit(boolean isSuccess, String message, Throwable error) {
    System.err.println(message);
    if (error != null) {
      error.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }

  private final Path output;
  private final JsonConverter withSchema = converter(true);
  private final JsonConverter withoutSchema = converter(false);

  private Capture(Path output) { this.output = output; }

  private static JsonConverter converter(boolean hasSchema) {
    var converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", hasSchema), false);
    return converter;
  }

  private static String json(JsonConverter converter, Schema schema, Object value) {
    byte[] bytes = converter.fromConnectData("", schema, value);
    return bytes == null ? "" : new String(bytes, StandardCharsets.UTF_8);
  }

  private synchronized void write(SourceRecord record) {
    var line = new StringBuilder(record.topic());
    for (JsonConverter converter : new JsonConverter[] {withSchema, withoutSchema}) {
      line.append('\t').append(json(converter, record.keySchema(), record.key()));
      line.append('\t').append(json(converter, record.valueSchema(), record.value()));
    }
    var headers = new StringJoiner(",");
    record.headers().forEach(header -> headers.add(header.key()));
    line.append('\t').append(headers);
    try {
      Files.writeString(output, line.append('\n'), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
