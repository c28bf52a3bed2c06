package weir.flink;

import static weir.flink.Native.utf8;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * As FileOperator, for a topic. It gathers each partition's messages into batches.
 *
 * <p>Before it passes messages on to shards, it asks Kafka how many partitions the topic has. So time waits
 * for a new partition from the moment it exists, however long the source takes to start reading it.
 */
final class KafkaOperator extends WeirOperator<Message> {
  private static final long serialVersionUID = 1;
  /** Full batches wait until there is this much, so that one request to Kafka serves many. */
  private static final int BYTES_FOR_A_REQUEST = 4 << 20;

  private record Batch(int partition, byte[] messages) {}

  private final byte[] stream;
  private final String topic;
  private final KafkaProperties properties;
  private final boolean feedsShards;
  private final int batchBytes;
  private transient Admin admin;
  private transient int knownPartitions;
  private transient Map<Integer, Messages> growing;
  private transient List<Batch> full;
  private transient long fullBytes;

  KafkaOperator(Setting setting, Description.End stream, boolean feedsShards, int batchBytes) {
    super(setting);
    this.stream = utf8(stream.name());
    this.topic = stream.options().get("topic");
    this.properties = KafkaProperties.of(stream);
    this.feedsShards = feedsShards;
    this.batchBytes = batchBytes;
  }

  @Override
  public void open() throws Exception {
    super.open();
    openTask(Native.NO_SHARDS);
    growing = new HashMap<>();
    full = new ArrayList<>();
    if (feedsShards) admin = Admin.create(properties.resolve());
  }

  @Override
  public void processElement(StreamRecord<Message> record) throws IOException, InterruptedException {
    int partition = record.getValue().partition();
    Messages batch = growing.computeIfAbsent(partition, absent -> new Messages());
    batch.add(record.getValue());
    if (batch.size() >= batchBytes) seal(partition, batch);
    if (fullBytes > (feedsShards ? BYTES_FOR_A_REQUEST : 0)) {
      drain();
    } else {
      drainSoon();
    }
  }

  private void seal(int partition, Messages batch) {
    if (batch.size() == 0) return;
    fullBytes += batch.size();
    full.add(new Batch(partition, batch.take()));
  }

  @Override
  protected void pushWaiting() throws IOException, InterruptedException {
    growing.forEach(this::seal);
    if (full.isEmpty()) return;
    if (feedsShards) announceNewPartitions();
    Native.setClock(task, Native.now());
    for (Batch batch : full) Native.pushMessages(task, stream, batch.partition(), batch.messages());
    full.clear();
    fullBytes = 0;
  }

  private void announceNewPartitions() throws IOException, InterruptedException {
    int count = countPartitions();
    // Shards that learn of a partition also expect all those before it.
    if (count > knownPartitions) Native.advance(task, stream, count - 1, Native.NO_TIME);
    knownPartitions = count;
  }

  /** Like the source, it waits for brokers that cannot be reached. */
  private int countPartitions() throws IOException, InterruptedException {
    while (true) {
      try {
        return KafkaEnds.partitionCount(admin, topic);
      } catch (ExecutionException failure) {
        if (!(failure.getCause() instanceof TimeoutException))
          throw new IOException("cannot count the partitions of topic " + topic, failure.getCause());
      }
    }
  }

  @Override
  public void close() throws Exception {
    if (admin != null) admin.close(Duration.ZERO);
    super.close();
  }
}
