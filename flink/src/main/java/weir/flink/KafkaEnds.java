package weir.flink;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceOptions;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FenceProducersOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;

/** connector = 'kafka', as Flink's Kafka source and sink. */
final class KafkaEnds {
  private static final String PATIENCE_MILLIS = "10000";
  private static final String DISCOVERY_MILLIS = "1000";
  /** The first transaction on a cluster has to wait until the transaction log has been created. */
  private static final int COORDINATOR_PATIENCE_SECONDS = 60;

  private KafkaEnds() {}

  static int partitionCount(Admin admin, String topic) throws ExecutionException, InterruptedException {
    return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().size();
  }

  /** Where each partition is to be read from. It throws if the topic cannot be reached. */
  static Map<TopicPartition, Long> startingOffsets(Description.End end) throws InterruptedException {
    String topic = end.options().get("topic");
    OffsetSpec start =
        "latest".equals(end.options().get("offset")) ? OffsetSpec.latest() : OffsetSpec.earliest();
    Properties properties = KafkaProperties.of(end).resolve();
    properties.putAll(
        Map.of("default.api.timeout.ms", PATIENCE_MILLIS, "request.timeout.ms", PATIENCE_MILLIS));
    try (Admin admin = Admin.create(properties)) {
      Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
      for (int partition = partitionCount(admin, topic) - 1; partition >= 0; partition--) {
        wanted.put(new TopicPartition(topic, partition), start);
      }
      Map<TopicPartition, Long> offsets = new HashMap<>();
      admin.listOffsets(wanted).all().get().forEach(
          (partition, found) -> offsets.put(partition, found.offset()));
      return offsets;
    } catch (ExecutionException | KafkaException failure) {
      throw new WeirException("08006",
          "cannot reach the Kafka topic of \"" + end.name() + "\": " + reasonOf(failure),
          "Check brokers and topic. The topic must exist.");
    }
  }

  private static String reasonOf(Exception failure) {
    String reason = (failure.getCause() == null ? failure : failure.getCause()).getMessage();
    return reason == null ? "no answer came in time" : reason;
  }

  static TopicSource source(Description.End end, Map<TopicPartition, Long> offsets) {
    return new TopicSource(end.options().get("topic"), KafkaProperties.of(end), offsets);
  }

  /** If Kafka has purged messages that the source has not read, it fails and does not skip them. */
  static KafkaSource<Message> flinkSource(
      String topic, Properties properties, Map<TopicPartition, Long> offsets) {
    return KafkaSource.<Message>builder()
        .setProperties(properties)
        .setProperty("isolation.level", "read_committed")
        .setProperty("allow.auto.create.topics", "false")
        .setProperty(KafkaSourceOptions.PARTITION_DISCOVERY_INTERVAL_MS.key(), DISCOVERY_MILLIS)
        .setTopics(topic)
        .setStartingOffsets(new StartingOffsets(offsets))
        .setDeserializer(new Unchanged())
        .build();
  }

  /** A partition that has been added since the job was submitted is read from its start. */
  private record StartingOffsets(Map<TopicPartition, Long> known) implements OffsetsInitializer {
    @Override
    public Map<TopicPartition, Long> getPartitionOffsets(
        Collection<TopicPartition> partitions, PartitionOffsetsRetriever brokers) {
      Map<TopicPartition, Long> offsets = new HashMap<>();
      for (TopicPartition partition : partitions) {
        offsets.put(partition, known.getOrDefault(partition, KafkaPartitionSplit.EARLIEST_OFFSET));
      }
      return offsets;
    }

    @Override
    @SuppressWarnings("deprecation") // Flink's interface has no other way to say so
    public org.apache.kafka.clients.consumer.OffsetResetStrategy getAutoOffsetResetStrategy() {
      return org.apache.kafka.clients.consumer.OffsetResetStrategy.NONE;
    }
  }

  private record Unchanged() implements KafkaRecordDeserializationSchema<Message> {
    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Message> out) {
      out.collect(
          new Message(record.partition(), record.offset(), record.timestamp(), record.key(), record.value()));
    }

    @Override
    public TypeInformation<Message> getProducedType() {
      return TypeInformation.of(Message.class);
    }
  }

  /** See TopicCommitter for `acceptedLoss`. It throws if the topic cannot take the job's transactions. */
  static TopicSink sink(Description.End end, Duration checkpointInterval, long acceptedLoss)
      throws InterruptedException {
    startingOffsets(end);
    String topic = end.options().get("topic");
    KafkaProperties properties = KafkaProperties.of(end).with(ProducerConfig.TRANSACTIONAL_ID_CONFIG, null);
    String chosen = end.options().get("kafka." + ProducerConfig.TRANSACTIONAL_ID_CONFIG);
    TopicSink.Prefix prefix =
        chosen == null ? TopicSink.Prefix.unique(topic, end.name()) : TopicSink.Prefix.fixed(chosen);
    String timeout = properties.resolve().getProperty(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG);
    if (timeout == null) {
      timeout = Integer.toString(longestTransactionMillis(end, prefix.fresh() + "-probe"));
      properties = properties.with(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, timeout);
    }
    if (!timeout.matches("\\d{1,10}") || Long.parseLong(timeout) <= checkpointInterval.toMillis()) {
      throw new WeirException("22023",
          "the transactions of sink \"" + end.name() + "\" would time out after " + timeout
              + " ms, before their checkpoint",
          "Shorten execution.checkpointing.interval, or raise kafka.transaction.timeout.ms and the brokers' "
              + "transaction.max.timeout.ms.");
    }
    return new TopicSink(end.name(), topic, properties, prefix, acceptedLoss);
  }

  /**
   * The brokers' transaction.max.timeout.ms, in whole seconds. It is found by bisection, since reading the
   * setting takes a right on the cluster that a writer seldom has.
   */
  private static int longestTransactionMillis(Description.End end, String probeId)
      throws InterruptedException {
    Admin admin = Admin.create(KafkaProperties.of(end).resolve());
    try {
      int allowed = 0;
      int refused = Integer.MAX_VALUE / 1000 + 1;
      while (refused - allowed > 1) {
        int seconds = (allowed + refused) / 2;
        if (allowsTimeout(admin, probeId, seconds * 1000)) {
          allowed = seconds;
        } else {
          refused = seconds;
        }
      }
      return allowed * 1000;
    } catch (ExecutionException | TimeoutException failure) {
      throw new WeirException("08006",
          "cannot begin a Kafka transaction for \"" + end.name() + "\": " + reasonOf(failure),
          "The sink needs the right to write its transactional ids, which start with weir- unless "
              + "kafka.transactional.id is given.");
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private static boolean allowsTimeout(Admin admin, String probeId, int millis)
      throws ExecutionException, InterruptedException, TimeoutException {
    try {
      // This registers a producer, with the call's time-out as that of its transactions.
      admin.fenceProducers(List.of(probeId), new FenceProducersOptions().timeoutMs(millis))
          .all()
          .get(COORDINATOR_PATIENCE_SECONDS, TimeUnit.SECONDS);
      return true;
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof InvalidTxnTimeoutException) return false;
      throw failure;
    }
  }
}
