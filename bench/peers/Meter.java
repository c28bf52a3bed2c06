import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** What this JVM has used since the meter was made. It needs Linux and the serial collector. */
final class Meter {
    private final Map<String, Double> start;

    Meter() throws IOException {
        System.gc(); // the garbage of earlier work is not this run's
        Files.writeString(Path.of("/proc/self/clear_refs"), "5"); // nor is its peak of memory
        start = clocks();
    }

    Map<String, Object> read() throws IOException {
        Map<String, Object> used = new HashMap<>();
        clocks().forEach((name, seconds) -> used.put(name, seconds - start.get(name)));
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("VmHWM:")) {
                used.put("peak_mib", Long.parseLong(line.replaceAll("\\D", "")) / 1024.0);
            }
        }
        used.put("heap_mib", Runtime.getRuntime().totalMemory() / 1048576.0);
        return used;
    }

    private static Map<String, Double> clocks() {
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        return Map.of(
                "wall_s", System.nanoTime() / 1e9,
                "cpu_s", system.getProcessCpuTime() / 1e9,
                "collector_s", threadSeconds("VM Thread"),
                "compiler_s", threadSeconds("CompilerThre"));
    }

    /** The JVM's own beans tell elapsed time for these threads, not CPU time. */
    private static double threadSeconds(String name) {
        long nanoseconds = 0;
        for (File task : new File("/proc/self/task").listFiles()) {
            try {
                if (Files.readString(task.toPath().resolve("comm")).contains(name)) {
                    nanoseconds += Long.parseLong(Files.readString(task.toPath().resolve("schedstat")).split(" ")[0]);
                }
            } catch (IOException ended) {
                // Some other thread has just ended: the collector's and the compiler's never do.
            }
        }
        return nanoseconds / 1e9;
    }
}
