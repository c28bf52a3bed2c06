package weir.flink;

import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.LoggerFactory;

/** Flink's Kafka source, made safe for looking for new partitions every second. Its state is Flink's own. */
record TopicSource(String topic, KafkaProperties properties, Map<TopicPartition, Long> offsets)
    implements Source<Message, KafkaPartitionSplit, KafkaSourceEnumState>, ResultTypeQueryable<Message> {
  /** Flink's source holds the values of secrets, so it is made only where it is used. */
  private KafkaSource<Message> source() {
    return KafkaEnds.flinkSource(topic, properties.resolve(), offsets);
  }

  /** For what needs no broker. Flink asks for that where it would hide the error of an unset variable. */
  private KafkaSource<Message> unconnected() {
    Properties placeholder = new Properties();
    placeholder.put("bootstrap.servers", "");
    return KafkaEnds.flinkSource(topic, placeholder, offsets);
  }

  @Override
  public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> createEnumerator(
      SplitEnumeratorContext<KafkaPartitionSplit> context) {
    return source().createEnumerator(new Discovery(context));
  }

  @Override
  public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> restoreEnumerator(
      SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState state) throws Exception {
    return source().restoreEnumerator(new Discovery(context), state);
  }

  @Override
  public SourceReader<Message, KafkaPartitionSplit> createReader(SourceReaderContext context)
      throws Exception {
    return source().createReader(context);
  }

  @Override
  public Boundedness getBoundedness() {
    return unconnected().getBoundedness();
  }

  @Override
  public SimpleVersionedSerializer<KafkaPartitionSplit> getSplitSerializer() {
    return unconnected().getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<KafkaSourceEnumState> getEnumeratorCheckpointSerializer() {
    return unconnected().getEnumeratorCheckpointSerializer();
  }

  @Override
  public TypeInformation<Message> getProducedType() {
    return unconnected().getProducedType();
  }

  /**
   * Flink's enumerator lists the partitions in a periodic call, and assigns the new ones after a second call.
   * This drops a listing that comes between the two, which would have them assigned and read twice; and one
   * that has timed out, which would fail the job. All handlers run on one thread.
   */
  private static final class Discovery implements SplitEnumeratorContext<KafkaPartitionSplit> {
    private final SplitEnumeratorContext<KafkaPartitionSplit> context;
    private boolean isAssigning;

    Discovery(SplitEnumeratorContext<KafkaPartitionSplit> context) { this.context = context; }

    @Override
    public <T> void callAsync(
        Callable<T> listing, BiConsumer<T, Throwable> handler, long delayMillis, long periodMillis) {
      context.callAsync(listing, (partitions, failure) -> {
        if (ExceptionUtils.findThrowable(failure, TimeoutException.class).isPresent()) {
          LoggerFactory.getLogger(TopicSource.class).warn("Kafka does not answer; still trying");
        } else if (!isAssigning) {
          handler.accept(partitions, failure);
        }
      }, delayMillis, periodMillis);
    }

    @Override
    public <T> void callAsync(Callable<T> preparation, BiConsumer<T, Throwable> handler) {
      isAssigning = true;
      context.callAsync(preparation, (splits, failure) -> {
        isAssigning = false;
        handler.accept(splits, failure);
      });
    }

    @Override
    public SplitEnumeratorMetricGroup metricGroup() {
      return context.metricGroup();
    }

    @Override
    public void sendEventToSourceReader(int subtask, SourceEvent event) {
      context.sendEventToSourceReader(subtask, event);
    }

    @Override
    public int currentParallelism() {
      return context.currentParallelism();
    }

    @Override
    public Map<Integer, ReaderInfo> registeredReaders() {
      return context.registeredReaders();
    }

    @Override
    public void assignSplits(SplitsAssignment<KafkaPartitionSplit> assignment) {
      context.assignSplits(assignment);
    }

    @Override
    public void signalNoMoreSplits(int subtask) {
      context.signalNoMoreSplits(subtask);
    }

    @Override
    public void runInCoordinatorThread(Runnable work) {
      context.runInCoordinatorThread(work);
    }
  }
}
