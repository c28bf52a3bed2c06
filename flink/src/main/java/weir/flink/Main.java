package weir.flink;

import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.cli.ParseException;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.SerializedThrowable;
import org.slf4j.LoggerFactory;

/** weir-flink. The job's id goes to standard output, and all else to standard error. */
public final class Main {
  private static final int SHOWN_CHARACTERS = 120;

  private Main() {}

  public static void main(String[] words) {
    // Flink's threads would keep the JVM alive.
    System.exit(run(words));
  }

  private static int run(String[] words) {
    if (List.of(words).contains("--help")) {
      System.out.println(Arguments.USAGE);
      return 0;
    }
    if (List.of(words).contains("--version")) {
      System.out.println(
          "weir-flink " + Native.version() + ", with Flink " + EnvironmentInformation.getVersion());
      return 0;
    }
    byte[] script = {};
    try {
      Arguments arguments = Arguments.parse(words);
      script = Files.readAllBytes(arguments.script());
      WeirJob job = new WeirJob(script);
      if (!arguments.explains()) return Submission.run(job, arguments) ? 0 : 1;
      System.out.write(Native.utf8(job.explain()));
      System.out.flush();
      return 0;
    } catch (ParseException mistake) {
      System.err.println("error: " + mistake.getMessage() + "\n\n" + Arguments.USAGE);
      return 2;
    } catch (NoSuchFileException missing) {
      System.err.println("error: there is no file " + missing.getFile());
    } catch (WeirException refusal) {
      System.err.println("error: " + refusal.getMessage() + place(script, refusal.offset));
    } catch (Exception failure) {
      showFailure(failure);
    }
    return 1;
  }

  static void showFailure(Exception failure) {
    LoggerFactory.getLogger("org.apache.flink").error("the job has failed", failure);
    System.err.println("error: " + causeOf(failure));
  }

  /** Weir's own error if there is one among the causes, and else the first cause of all. */
  static String causeOf(Throwable failure) {
    Throwable cause = ExceptionUtils.stripExecutionException(failure);
    while (true) {
      if (cause instanceof SerializedThrowable remote)
        cause = remote.deserializeError(Main.class.getClassLoader());
      if (cause instanceof WeirException || cause.getCause() == null) break;
      cause = cause.getCause();
    }
    String message = cause.getMessage() == null ? cause.toString() : cause.getMessage();
    // A cluster that refuses a job answers with a whole stack trace.
    int last = message.lastIndexOf("Caused by: ");
    return last < 0 ? message
                    : message.substring(last + "Caused by: ".length()).lines().findFirst().orElse(message);
  }

  private static String place(byte[] script, long offset) {
    if (offset < 0 || offset > script.length) return "";
    String before = Native.text(Arrays.copyOf(script, (int) offset));
    int start = Math.max(before.lastIndexOf('\n') + 1, before.length() - SHOWN_CHARACTERS / 2);
    String label = "  line " + (before.chars().filter(c -> c == '\n').count() + 1) + ": ";
    String line = Native.text(script).substring(start).lines().findFirst().orElse("");
    return "\n" + label + line.substring(0, Math.min(line.length(), SHOWN_CHARACTERS)) + "\n"
        + " ".repeat(label.length() + before.length() - start) + "^";
  }
}
