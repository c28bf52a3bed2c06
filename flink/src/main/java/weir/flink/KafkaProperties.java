package weir.flink;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;

/**
 * The options kafka.*, which are librdkafka's on a server, for Java's clients. Most have one name in both.
 *
 * <p>This travels with the job, so for an option that is written env('NAME') it holds only the NAME. Each
 * process that connects reads the value from its own environment.
 */
record KafkaProperties(Map<String, String> literals, Map<String, String> variables) implements Serializable {
  /** The file is read when the job is submitted, so that the TaskManagers need not have it. */
  private static final String AUTHORITY_OPTION = "kafka.ssl.ca.location";
  /** Those that the promises rest on, and those that would run code of the script's choosing. */
  private static final Set<String> REFUSED =
      Set.of("bootstrap.servers", "isolation.level", "auto.offset.reset", "enable.auto.commit",
          "enable.idempotence", "allow.auto.create.topics", "sasl.jaas.config", "sasl.kerberos.kinit.cmd");

  /** Throws for an option that a job cannot have. */
  static KafkaProperties of(Description.End end) {
    Map<String, String> literals = new HashMap<>(end.options());
    Map<String, String> variables = new HashMap<>(end.variables());
    literals.computeIfPresent(AUTHORITY_OPTION, (option, path) -> read(path));
    variables.remove(AUTHORITY_OPTION);
    literals.keySet().removeAll(variables.keySet());
    KafkaProperties properties = new KafkaProperties(literals, variables);
    properties.resolve();
    return properties;
  }

  /** A copy in which the option kafka.`name` has that value, or is left out if that is null. */
  KafkaProperties with(String name, String value) {
    KafkaProperties copy = new KafkaProperties(new HashMap<>(literals), new HashMap<>(variables));
    copy.variables.remove("kafka." + name);
    copy.literals.compute("kafka." + name, (option, old) -> value);
    return copy;
  }

  /** The result holds secrets, so it must not be kept in anything that is serialized. */
  Properties resolve() {
    Map<String, String> options = new HashMap<>(literals);
    variables.forEach((option, variable) -> options.put(option, valueOf(variable)));
    Properties properties = new Properties();
    properties.put("bootstrap.servers", options.get("brokers"));
    options.forEach((option, value) -> {
      if (option.startsWith("kafka.")) add(option.substring("kafka.".length()), value, properties);
    });
    String user = options.get("kafka.sasl.username");
    if (user != null) {
      boolean isScram = properties.getProperty("sasl.mechanism", "").startsWith("SCRAM");
      String module = "org.apache.kafka.common.security."
          + (isScram ? "scram.ScramLoginModule" : "plain.PlainLoginModule");
      String password = options.getOrDefault("kafka.sasl.password", "");
      properties.put("sasl.jaas.config",
          module + " required username=" + quoted(user) + " password=" + quoted(password) + ";");
    }
    return properties;
  }

  private static String valueOf(String variable) {
    String value = System.getenv(variable);
    if (value != null) return value;
    throw new WeirException("22023", "environment variable \"" + variable + "\" is not set on the cluster",
        "A job does not carry its value. Set it for the JobManager and each TaskManager.");
  }

  private static void add(String name, String value, Properties properties) {
    switch (name) {
      case "sasl.username", "sasl.password" -> {
      }
      case "security.protocol" -> properties.put(name, value.toUpperCase(Locale.ROOT));
      case "sasl.mechanisms" -> properties.put("sasl.mechanism", value);
      case "ssl.ca.location" -> {
        properties.put("ssl.truststore.type", "PEM");
        properties.put("ssl.truststore.certificates", value);
      }
      default -> {
        boolean isKnown =
            ConsumerConfig.configNames().contains(name) || ProducerConfig.configNames().contains(name);
        if (!isKnown || REFUSED.contains(name)) {
          throw new WeirException("22023", "option \"kafka." + name + "\" cannot be used in a job",
              isKnown ? "Weir sets this property itself." : "Java's Kafka clients have no such property.");
        }
        properties.put(name, value);
      }
    }
  }

  private static String read(String path) {
    try {
      return Files.readString(Path.of(path));
    } catch (IOException failure) {
      throw new WeirException("58P01", "cannot read the file of option \"kafka.ssl.ca.location\"",
          "It holds certificates in PEM format.");
    }
  }

  private static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
