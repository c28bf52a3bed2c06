package weir.flink;

import static java.util.Map.entry;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.TimeUtils;
import org.apache.kafka.common.TopicPartition;

/**
 * A script as a Flink job. Each of its sinks has operators of its own, whose ids are made of the names in the
 * script:
 *
 * <pre>
 * source → FileOperator or KafkaOperator ─┬─ keyBy → ShardOperator → sink
 * source → FileOperator or KafkaOperator ─┘
 * </pre>
 */
public final class WeirJob {
  private static final ConfigOption<Duration> LINGER =
      ConfigOptions.key("weir.linger").durationType().defaultValue(Duration.ofMillis(100));
  private static final ConfigOption<MemorySize> BATCH_SIZE =
      ConfigOptions.key("weir.batch-size").memoryType().noDefaultValue();
  private static final ConfigOption<String> MAX_DRIFT =
      ConfigOptions.key("weir.max-drift").stringType().noDefaultValue();
  private static final ConfigOption<MemorySize> FILE_RATE =
      ConfigOptions.key("weir.file-rate").memoryType().defaultValue(MemorySize.ZERO);
  static final ConfigOption<Long> ACCEPT_LOSS =
      ConfigOptions.key("weir.accept-loss").longType().defaultValue(0L);
  static final List<String> OWN_SETTINGS =
      List.of(LINGER.key(), BATCH_SIZE.key(), MAX_DRIFT.key(), FILE_RATE.key(), ACCEPT_LOSS.key());

  /**
   * What the answers rest on. A parcel is for one subtask, so none may be in flight in a checkpoint that is
   * rescaled.
   */
  static final Map<String, String> FIXED_SETTINGS = Map.ofEntries(
      entry("execution.runtime-mode", "STREAMING"), entry("execution.checkpointing.mode", "EXACTLY_ONCE"),
      entry("execution.checkpointing.unaligned.enabled", "false"),
      entry("pipeline.max-parallelism", Integer.toString(Native.SHARDS)),
      entry("pipeline.object-reuse", "true"), entry("pipeline.generic-types", "false"),
      // A reader has one file at a time.
      entry("pipeline.watermark-alignment.allow-unaligned-source-splits", "true"),
      entry("state.backend.type", "hashmap"));

  private static final TypeInformation<Chunk> CHUNKS = TypeInformation.of(Chunk.class);

  private final List<Query> queries = new ArrayList<>();
  private final List<Description> descriptions = new ArrayList<>();
  private final List<String> explanations = new ArrayList<>();

  /** Plans every query. It reaches nothing outside yet. */
  public WeirJob(byte[] script) throws IOException {
    if (Native.text(script).indexOf(0) >= 0)
      throw new WeirException("22021", "the script has a NUL in it", "Save it as UTF-8.");
    long now = Native.now();
    do {
      Query query = new Query(script, queries.size(), now, List.of());
      try (Plan plan = new Plan(query)) {
        descriptions.add(plan.describe());
        explanations.add(plan.explain());
      }
      queries.add(query);
    } while (queries.size() < descriptions.get(0).queries());
  }

  String explain() { return String.join("\n", explanations); }

  List<String> sinks() {
    return descriptions.stream().map(description -> description.result().name()).toList();
  }

  /** Throws if a file or topic is not as the script says. */
  public void addTo(StreamExecutionEnvironment environment, Consumer<String> notify)
      throws IOException, InterruptedException {
    environment.configure(Configuration.fromMap(FIXED_SETTINGS));
    descriptions.forEach(WeirJob::check);
    if (!"local".equals(environment.getConfiguration().get(DeploymentOptions.TARGET)))
      descriptions.forEach(WeirJob::refuseStoredSecrets);
    boolean goesOn =
        environment.getConfiguration().getOptional(StateRecoveryOptions.SAVEPOINT_PATH).isPresent();
    FileEnds.checkFolders(
        descriptions.stream().map(Description::result).toList(), goesOn ? notice -> {} : notify);
    for (int i = 0; i < queries.size(); i++) {
      descriptions.get(i).notices().forEach(notify);
      try (Plan plan = new Plan(queries.get(i))) {
        Query query = queries.get(i).withTables(loadTables(plan, descriptions.get(i), notify));
        new Branch(environment, plan, query, descriptions.get(i)).build();
      }
    }
  }

  private static void check(Description plan) {
    List<Description.End> ends = new ArrayList<>(plan.streams());
    ends.add(plan.result());
    for (Description.End end : ends) {
      if (!end.connector().isEmpty()) continue;
      throw new WeirException("0A000", "\"" + end.name() + "\" has no connector",
          end == plan.result()
              ? "A job has no client to answer. Write "
                  + "CREATE SINK name WITH (connector = 'file', path = 'out') AS SELECT ..."
              : "A job takes no INSERT or COPY. Give the stream connector = 'file' or 'kafka'.");
    }
    ends.addAll(plan.tables());
    for (Description.End end : ends) {
      if (end.unsetVariables().isEmpty()) continue;
      throw new WeirException("22023",
          "environment variable \"" + end.unsetVariables().get(0) + "\" is not set",
          "Set it where weir-flink runs.");
    }
  }

  /** Flink keeps these options' values in the job's graph and its checkpoints. */
  private static void refuseStoredSecrets(Description plan) {
    List<Description.End> ends = new ArrayList<>(plan.streams());
    ends.add(plan.result());
    for (Description.End end : ends) {
      for (String option : List.of("path", "topic", "kafka.transactional.id")) {
        if (!end.variables().containsKey(option)) continue;
        throw new WeirException("0A000",
            "option \"" + option + "\" of \"" + end.name() + "\" cannot come from env() on a cluster",
            "Flink stores its value with the job, so it cannot be a secret. Write it into the script.");
      }
    }
  }

  /** A duration in microseconds, or a bare number for BIGINT time. */
  private static long ticksOf(String text) {
    return text.matches("\\d+") ? Long.parseLong(text)
                                : TimeUnit.MICROSECONDS.convert(TimeUtils.parseDuration(text));
  }

  private static List<Query.TableFile> loadTables(Plan plan, Description description, Consumer<String> notify)
      throws IOException {
    List<Query.TableFile> files = new ArrayList<>();
    for (Description.End table : description.tables()) {
      if (table.connector().isEmpty()) continue;
      for (FileStatus file : FileEnds.list(table)) {
        files.add(FileEnds.readTable(table.name(), file));
        long rejected = plan.load(files.get(files.size() - 1));
        if (rejected > 0)
          notify.accept("bad rows of \"" + table.name() + "\" that were left out: " + rejected);
      }
    }
    return files;
  }

  /** The operators of one sink. */
  private static final class Branch {
    private final StreamExecutionEnvironment environment;
    private final Plan plan;
    private final Description description;
    private final WeirOperator.Setting setting;
    private final int batchBytes;
    private final List<ShardOperator.Partition> partitions = new ArrayList<>();

    Branch(StreamExecutionEnvironment environment, Plan plan, Query query, Description description) {
      this.environment = environment;
      this.plan = plan;
      this.description = description;
      int receivers = Math.max(1, Math.min(environment.getParallelism(), description.shards()));
      setting = new WeirOperator.Setting(query, description.result().name(), receivers,
          environment.getConfiguration().get(LINGER).toMillis());
      // Each receiver should get some hundreds of a batch's rows.
      MemorySize usual = new MemorySize(Math.max(240, 32 * receivers) << 10);
      batchBytes = (int) Math.max(1,
          Math.min(
              environment.getConfiguration().getOptional(BATCH_SIZE).orElse(usual).getBytes(), 64 << 20));
    }

    void build() throws IOException, InterruptedException {
      DataStream<Chunk> chunks = null;
      for (Description.End stream : description.streams()) {
        DataStream<Chunk> read = stream.connector().equals("file") ? readFiles(stream) : readTopic(stream);
        chunks = chunks == null ? read : chunks.union(read);
      }
      if (description.shards() > 0) {
        chunks = named(chunks.keyBy(Chunk::key, Types.INT)
                           .transform("", CHUNKS, new ShardOperator(setting, description, partitions)),
            "shards", setting.receivers());
        chunks.getTransformation().declareManagedMemoryUseCaseAtOperatorScope(
            ManagedMemoryUseCase.OPERATOR, 1);
      }
      write(chunks, description.shards() > 0 ? setting.receivers() : environment.getParallelism());
    }

    private DataStream<Chunk> readFiles(Description.End stream) throws IOException {
      List<FileStatus> files = FileEnds.list(stream);
      List<ShardOperator.Partition> own = FileEnds.partitions(plan, stream.name(), files);
      partitions.addAll(own);
      ReadableConfig settings = environment.getConfiguration();
      Optional<Long> drift =
          settings.getOptional(MAX_DRIFT).filter(text -> description.shards() > 0).map(WeirJob::ticksOf);
      FilePartFormat format = new FilePartFormat(setting.query().withTables(List.of()), stream.name(),
          batchBytes, settings.get(FILE_RATE).getBytes(), drift.isPresent());
      return read(stream, FileEnds.source(format, files, own),
          drift.map(ticks -> FileEnds.inStep(setting.sink(), ticks)).orElse(WatermarkStrategy.noWatermarks()),
          files.size(), new FileOperator(setting, stream.name()));
    }

    private DataStream<Chunk> readTopic(Description.End stream) throws InterruptedException {
      Map<TopicPartition, Long> offsets = KafkaEnds.startingOffsets(stream);
      for (TopicPartition partition : offsets.keySet()) {
        partitions.add(new ShardOperator.Partition(stream.name(), partition.partition(), "", Native.NO_TIME));
      }
      return read(stream, KafkaEnds.source(stream, offsets), WatermarkStrategy.noWatermarks(), offsets.size(),
          new KafkaOperator(setting, stream, description.shards() > 0, batchBytes));
    }

    /**
     * A partition's rows must reach the shards in order. With no shards, Flink rebalances them if there are
     * few partitions.
     */
    private <T> DataStream<Chunk> read(Description.End stream, Source<T, ?, ?> source,
        WatermarkStrategy<T> pace, int partitionCount, WeirOperator<T> operator) {
      int readers = Math.min(partitionCount, environment.getParallelism());
      // With another id, a savepoint of a stateless query cannot start one whose shards have missed the input
      // so far.
      String role = (description.shards() > 0 ? "source " : "stateless source ") + stream.name();
      DataStream<T> input = named(environment.fromSource(source, pace, stream.name()), role, readers);
      return named(input.transform("", CHUNKS, operator), "read " + stream.name(),
          description.shards() > 0 ? readers : environment.getParallelism());
    }

    private void write(DataStream<Chunk> chunks, int parallelism) throws InterruptedException {
      Description.End end = description.result();
      DataStreamSink<?> sink;
      if (end.connector().equals("kafka")) {
        Duration interval = Duration.ofMillis(environment.getCheckpointInterval());
        long acceptedLoss = environment.getConfiguration().get(ACCEPT_LOSS);
        FlatMapFunction<Chunk, Message> unpack = (chunk, out) -> Messages.forEach(chunk.data(), out::collect);
        sink = named(chunks.flatMap(unpack, TypeInformation.of(Message.class)), "messages", parallelism)
                   .sinkTo(KafkaEnds.sink(end, interval, acceptedLoss));
      } else {
        sink = chunks.sinkTo(end.connector().equals("file") ? FileEnds.sink(end) : new DiscardingSink<>());
      }
      sink.name(idOf("sink")).uid(idOf("sink")).setParallelism(parallelism);
    }

    private <T> DataStream<T> named(SingleOutputStreamOperator<T> operator, String role, int parallelism) {
      return operator.name(idOf(role)).uid(idOf(role)).setParallelism(parallelism);
    }

    /** Savepoints know operators by it, so it must never change. */
    private String idOf(String role) { return setting.sink() + ": " + role; }
  }
}
