package weir.flink;

import java.net.URL;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.rest.messages.ClusterConfigurationInfoHeaders;
import org.apache.flink.runtime.rest.messages.DashboardConfigurationHeaders;
import org.apache.flink.runtime.rest.messages.EmptyMessageParameters;
import org.apache.flink.runtime.rest.messages.EmptyRequestBody;
import org.apache.flink.runtime.rest.messages.MessageHeaders;
import org.apache.flink.runtime.rest.messages.ResponseBody;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** A session cluster, by its REST address. */
record Cluster(String host, String port) {
  /** The installation's own, such as those for TLS and for its file systems. */
  static Map<String, String> installedSettings() {
    boolean isInstalled = System.getenv(ConfigConstants.ENV_FLINK_CONF_DIR) != null;
    return isInstalled ? GlobalConfiguration.loadConfiguration().toMap() : Map.of();
  }

  Map<String, String> settings() {
    URL jar = Cluster.class.getProtectionDomain().getCodeSource().getLocation();
    Map<String, String> settings = new HashMap<>();
    settings.put("execution.target", "remote");
    settings.put("rest.address", host);
    settings.put("rest.port", port);
    settings.put("rest.retry.max-attempts", "3");
    settings.put("pipeline.jars", jar.toString());
    return settings;
  }

  /** Returns the job's `settings` laid over its own. Throws unless it answers and can run the job. */
  Configuration check(Configuration settings) throws Exception {
    Configuration own = new Configuration();
    try (RestClusterClient<String> client = new RestClusterClient<>(settings, "cluster")) {
      checkVersion(ask(client, DashboardConfigurationHeaders.getInstance()).getFlinkVersion());
      ask(client, ClusterConfigurationInfoHeaders.getInstance())
          .forEach(entry -> own.setString(entry.getKey(), entry.getValue()));
    } catch (ExecutionException failure) {
      throw new WeirException("08006",
          "cannot reach Flink at " + host + ":" + port + ": " + Main.causeOf(failure),
          "--cluster takes the JobManager's REST address, whose port is often 8081.");
    }
    own.addAll(settings);
    if (!own.contains(CheckpointingOptions.CHECKPOINTS_DIRECTORY)) {
      throw new WeirException("22023",
          "the cluster has no folder for checkpoints, so a failed job would keep none",
          "Give -D execution.checkpointing.dir=URI, which all its machines can reach.");
    }
    return own;
  }

  private static <T extends ResponseBody> T ask(
      RestClusterClient<String> client, MessageHeaders<EmptyRequestBody, T, EmptyMessageParameters> question)
      throws ExecutionException, InterruptedException {
    return client.sendRequest(question, EmptyMessageParameters.getInstance(), EmptyRequestBody.getInstance())
        .get();
  }

  /** A job travels as serialized objects of Flink's, which change from one minor release to the next. */
  private static void checkVersion(String theirs) {
    String ours = EnvironmentInformation.getVersion();
    if (minorRelease(theirs).equals(minorRelease(ours))) return;
    throw new WeirException("0A000", "the cluster runs Flink " + theirs + ", and weir-flink has " + ours,
        "Set WEIR_FLINK_HOME to an installation of the cluster's release, which must be 2.0 or later.");
  }

  private static String minorRelease(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }
}
