package weir.flink;

import java.io.IOException;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** weir-flink run: hands a job to a cluster, and reports how it ends. */
final class Submission {
  enum Outcome { SUCCEEDED, FAILED, FAILED_WITH_CHECKPOINT }

  private static final String CHECKPOINT_PREFIX = "chk-";

  private final WeirJob job;
  private final Arguments arguments;
  private final Configuration settings;
  private final StreamExecutionEnvironment environment;

  /** Returns whether the job has succeeded, or has been detached. It throws if the job is refused. */
  static boolean run(WeirJob job, Arguments arguments) throws Exception {
    Cluster cluster = arguments.cluster();
    if (cluster != null) {
      Submission submission = new Submission(job, arguments, cluster.settings());
      Configuration effective = cluster.check(submission.settings);
      JobClient client = submission.start();
      return arguments.detaches() || submission.await(client, effective) == Outcome.SUCCEEDED;
    }
    try (LocalCluster local = new LocalCluster()) {
      Submission submission = new Submission(job, arguments, local.settings());
      JobClient client = local.start(submission::start);
      Outcome outcome = submission.await(client, submission.settings);
      if (outcome != Outcome.FAILED_WITH_CHECKPOINT) local.discardCheckpoints();
      return outcome == Outcome.SUCCEEDED;
    }
  }

  private Submission(WeirJob job, Arguments arguments, Map<String, String> ofCluster)
      throws IOException, InterruptedException {
    this.job = job;
    this.arguments = arguments;
    settings = Configuration.fromMap(settingsFor(arguments, ofCluster));
    FileSystem.initialize(settings, PluginUtils.createPluginManagerFromRootFolder(settings));
    environment = new StreamExecutionEnvironment(settings);
    job.addTo(environment, Submission::notice);
  }

  private static Map<String, String> settingsFor(Arguments arguments, Map<String, String> ofCluster) {
    Map<String, String> settings = new HashMap<>();
    settings.put("execution.checkpointing.interval", "10 s");
    settings.put("execution.checkpointing.min-pause", "1 s");
    // Without its last checkpoint, a job that has failed or been cancelled could only repeat its output.
    settings.put("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    if (arguments.cluster() != null) settings.putAll(Cluster.installedSettings());
    settings.put("parallelism.default", Integer.toString(arguments.parallelism()));
    settings.put("execution.attached", "true");
    if (arguments.savepoint() != null) {
      settings.put("execution.state-recovery.path", FileEnds.absolute(arguments.savepoint()).toString());
    }
    settings.putAll(ofCluster);
    settings.putAll(arguments.settings());
    return settings;
  }

  private static void notice(String text) { System.err.println("notice: " + text); }

  private JobClient start() throws Exception {
    JobClient client = environment.executeAsync(arguments.script().getFileName().toString());
    System.out.println(client.getJobID());
    return client;
  }

  /** `effective` has the cluster's settings as well as the job's. */
  private Outcome await(JobClient client, Configuration effective)
      throws ExecutionException, InterruptedException {
    try {
      showCounters(client.getJobExecutionResult().get().getAllAccumulatorResults());
      return Outcome.SUCCEEDED;
    } catch (ExecutionException failure) {
      // If only the connection has failed, the job may still be running.
      if (ExceptionUtils.findThrowable(failure, JobExecutionException.class).isEmpty()) throw failure;
      Main.showFailure(failure);
      String root = effective.get(CheckpointingOptions.CHECKPOINTS_DIRECTORY);
      boolean hasOwnFolder = effective.get(CheckpointingOptions.CREATE_CHECKPOINT_SUB_DIR);
      return showLastCheckpoint(hasOwnFolder ? new Path(root, client.getJobID().toString()) : new Path(root));
    }
  }

  private void showCounters(Map<String, Object> totals) {
    for (String sink : job.sinks()) {
      StringBuilder line = new StringBuilder(sink + ":");
      for (Count count : EnumSet.complementOf(EnumSet.of(Count.NATIVE_BYTES))) {
        line.append(" " + count.label + "=" + totals.getOrDefault(count.accumulatorOf(sink), 0));
      }
      System.err.println(line);
    }
  }

  private static Outcome showLastCheckpoint(Path folder) {
    try {
      Optional<Path> last = lastCheckpoint(folder);
      if (last.isEmpty()) return Outcome.FAILED;
      notice("to go on without repeating output, run it again with --from-savepoint " + last.get());
    } catch (IOException unreadable) {
      notice("its last checkpoint, if it has one, is in " + folder + ", which cannot be read from here");
    }
    return Outcome.FAILED_WITH_CHECKPOINT;
  }

  private static Optional<Path> lastCheckpoint(Path folder) throws IOException {
    FileSystem system = folder.getFileSystem();
    FileStatus[] entries = system.listStatus(folder);
    if (entries == null) throw new IOException("no such folder");
    Comparator<Path> byNumber = Comparator.comparingLong(
        path -> Long.parseLong(path.getName().substring(CHECKPOINT_PREFIX.length())));
    for (Path checkpoint : Stream.of(entries)
             .map(FileStatus::getPath)
             .filter(path -> path.getName().matches(CHECKPOINT_PREFIX + "\\d+"))
             .sorted(byNumber.reversed())
             .toList()) {
      // Flink writes this file last.
      if (system.exists(new Path(checkpoint, "_metadata"))) return Optional.of(checkpoint);
    }
    return Optional.empty();
  }
}
