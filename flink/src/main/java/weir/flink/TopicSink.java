package weir.flink;

import java.io.IOException;
import java.io.Serializable;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.connector.kafka.sink.TwoPhaseCommittingStatefulSink;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPostCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Flink's exactly-once Kafka sink, with a transactional prefix that belongs to one job and its restores, and
 * with a committer that reports lost output. Its state is Flink's own.
 */
record TopicSink(String name, String topic, KafkaProperties properties, Prefix prefix, long acceptedLoss)
    implements TwoPhaseCommittingStatefulSink<Message, KafkaWriterState, KafkaCommittable>,
               SupportsPostCommitTopology<KafkaCommittable> {
  /**
   * What transactional ids start with. A job that starts afresh takes `fresh`. One that is restored keeps the
   * prefix in its state if that has the same `stem`, so that it ends the transactions that any earlier run
   * left open.
   */
  record Prefix(String stem, String fresh) implements Serializable {
    static Prefix unique(String topic, String sink) {
      String stem = "weir-" + topic + "-" + sink + "-";
      return new Prefix(stem, stem + HexFormat.of().toHexDigits(new SecureRandom().nextLong()));
    }

    static Prefix fixed(String text) { return new Prefix(null, text); }

    String after(Collection<KafkaWriterState> restored) {
      return restored.stream()
          .map(KafkaWriterState::getTransactionalIdPrefix)
          .filter(saved -> stem != null && saved.startsWith(stem))
          .findFirst()
          .orElse(fresh);
    }
  }

  KafkaSink<Message> withPrefix(String text) {
    return KafkaSink.<Message>builder()
        .setKafkaProducerConfig(properties.resolve())
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix(text)
        .setRecordSerializer(new ToTopic(topic))
        .build();
  }

  @Override
  public Writer createWriter(WriterInitContext context) throws IOException {
    return restoreWriter(context, List.of());
  }

  @Override
  public Writer restoreWriter(WriterInitContext context, Collection<KafkaWriterState> restored)
      throws IOException {
    TwoPhaseCommittingStatefulSink<Message, KafkaWriterState, KafkaCommittable> sink =
        withPrefix(prefix.after(restored));
    return new Writer(
        sink.restoreWriter(context, restored), context.getTaskInfo().getNumberOfParallelSubtasks());
  }

  @Override
  public Committer<KafkaCommittable> createCommitter(CommitterInitContext context) {
    return new TopicCommitter(this, context);
  }

  @Override
  public SimpleVersionedSerializer<KafkaCommittable> getCommittableSerializer() {
    return withPrefix(prefix.fresh()).getCommittableSerializer();
  }

  @Override
  public SimpleVersionedSerializer<KafkaWriterState> getWriterStateSerializer() {
    return withPrefix(prefix.fresh()).getWriterStateSerializer();
  }

  @Override
  public void addPostCommitTopology(DataStream<CommittableMessage<KafkaCommittable>> committed) {
    withPrefix(prefix.fresh()).addPostCommitTopology(committed);
  }

  private record ToTopic(String topic) implements KafkaRecordSerializationSchema<Message> {
    @Override
    public ProducerRecord<byte[], byte[]> serialize(
        Message message, KafkaSinkContext context, Long timestamp) {
      return new ProducerRecord<>(topic, message.key(), message.value());
    }
  }

  @SuppressWarnings("try") // Flink's interface lets close() throw anything
  record Writer(
      PrecommittingStatefulSinkWriter<Message, KafkaWriterState, KafkaCommittable> writer, int parallelism)
      implements PrecommittingStatefulSinkWriter<Message, KafkaWriterState, KafkaCommittable> {
    /**
     * Flink deals a sink's states out evenly when it rescales. With at least as many as there can be
     * subtasks, each subtask gets one, and so learns the prefix.
     */
    @Override
    public List<KafkaWriterState> snapshotState(long checkpoint) throws IOException {
      List<KafkaWriterState> states = new ArrayList<>(writer.snapshotState(checkpoint));
      KafkaWriterState own = states.get(0);
      while (states.size() * parallelism < Native.SHARDS) {
        states.add(new KafkaWriterState(own.getTransactionalIdPrefix(), own.getOwnedSubtaskId(),
            own.getTotalNumberOfOwnedSubtasks(), own.getTransactionOwnership(), List.of()));
      }
      return states;
    }

    @Override
    public void write(Message message, Context context) throws IOException, InterruptedException {
      writer.write(message, context);
    }

    @Override
    public void flush(boolean isAtEnd) throws IOException, InterruptedException {
      writer.flush(isAtEnd);
    }

    @Override
    public Collection<KafkaCommittable> prepareCommit() throws IOException, InterruptedException {
      return writer.prepareCommit();
    }

    @Override
    public void close() throws Exception {
      writer.close();
    }
  }
}
