package weir.flink;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.util.FileUtils;

/** The settings and folders of Flink's mini-cluster, which runs one job inside this process. */
final class LocalCluster implements AutoCloseable {
  private static final int CANCELLING_SECONDS = 60;

  private final File scratch = Files.createTempDirectory("weir-flink").toFile();
  private final File checkpoints;
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private JobClient job;
  private volatile boolean keepsCheckpoints;

  LocalCluster() throws IOException {
    // A temporary folder may not outlast the crash of the machine, so it is only the second choice.
    Path working = Path.of("").toAbsolutePath();
    File parent = Files.isWritable(working) ? working.toFile() : scratch.getParentFile();
    // Checkpoints hold rows, and only its owner can read a folder that is made in this way.
    checkpoints = Files.createTempDirectory(parent.toPath(), "weir-checkpoints-").toFile();
    Runtime.getRuntime().addShutdownHook(new Thread(this::shutDown));
  }

  Map<String, String> settings() {
    long memory = ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getTotalMemorySize();
    Map<String, String> settings = new HashMap<>();
    settings.put("execution.target", "local");
    settings.put("execution.checkpointing.dir", "file:" + checkpoints);
    settings.put("io.tmp.dirs", scratch.toString());
    settings.put("web.tmpdir", scratch.toString());
    settings.put("restart-strategy.type", "none");
    settings.put("rest.bind-port", ClosedRest.ANY_PORT);
    settings.put(ClosedRest.IS_LOCAL, "true");
    // It is only a limit: nothing is set aside.
    settings.put("taskmanager.memory.managed.size", Long.toString(memory / 2));
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.rpc.address",
             "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host")) {
      settings.put(key, "127.0.0.1");
    }
    return settings;
  }

  /**
   * From here on Ctrl-C cancels the job, so that it leaves no open transaction to hold up a topic's readers.
   */
  synchronized JobClient start(Callable<JobClient> submit) throws Exception {
    job = submit.call();
    keepsCheckpoints = true;
    return job;
  }

  /** For a job that has finished, or that has failed before its first checkpoint. */
  void discardCheckpoints() { keepsCheckpoints = false; }

  /** The job has ended, and its outcome has been reported. */
  @Override
  public void close() {
    closed.complete(null);
  }

  private synchronized void shutDown() {
    try {
      if (job != null && !closed.isDone()) {
        job.cancel();
        closed.completeOnTimeout(null, CANCELLING_SECONDS, TimeUnit.SECONDS).join();
      }
    } finally {
      FileUtils.deleteDirectoryQuietly(scratch);
      if (!keepsCheckpoints) FileUtils.deleteDirectoryQuietly(checkpoints);
    }
  }
}
