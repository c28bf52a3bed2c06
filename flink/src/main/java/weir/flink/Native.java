package weir.flink;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.util.FileUtils;

/**
 * Weir's C interface; see weir.h and jni.cpp. Text crosses as UTF-8. Any method may throw a WeirException.
 */
final class Native {
  static final int SHARDS = 128;
  static final int NO_SHARDS = -1;
  static final long NO_TIME = Long.MIN_VALUE;

  static {
    try {
      load();
    } catch (IOException failure) {
      throw new UncheckedIOException("cannot unpack Weir's native library", failure);
    }
  }

  private Native() {}

  /** Each job has a class loader of its own, and the JVM lets only one of them load any one file. */
  private static void load() throws IOException {
    Path folder = Files.createTempDirectory("weir-native");
    try (InputStream list = Native.class.getResourceAsStream("native/libraries")) {
      List<String> names = text(list.readAllBytes()).lines().toList();
      for (String name : names) {
        try (InputStream library = Native.class.getResourceAsStream("native/" + name)) {
          Files.copy(library, folder.resolve(name));
        }
      }
      System.load(folder.resolve(names.get(0)).toString());
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  static byte[] utf8(String text) { return text.getBytes(StandardCharsets.UTF_8); }

  static String text(byte[] utf8) { return new String(utf8, StandardCharsets.UTF_8); }

  static long now() { return System.currentTimeMillis() * 1000; }

  static native String version();

  static native long openPlan(byte[] sql, int query, long now);

  static native void closePlan(long plan);

  static native byte[] describe(long plan);

  static native byte[] explain(long plan);

  static native long loadTable(long plan, byte[] table, byte[] file);

  /** Finds its bytes and its lines. */
  static native void findHead(long plan, byte[] stream, byte[] buffer, int size, long[] found);

  /** Finds their bytes and their lines. */
  static native void findRows(long plan, byte[] stream, byte[] buffer, int size, long[] found);

  static native long firstWatermark(
      long plan, byte[] stream, byte[] file, byte[] head, long linesBefore, byte[] rows);

  static native long openTask(long plan, int index, int count);

  static native void closeTask(long task);

  static native void limitMemory(long task, long bytes);

  static native void setClock(long task, long now);

  static native void expect(long task, byte[] stream, int partition, byte[] file, long watermark);

  static native void pushPart(
      long task, byte[] stream, int partition, byte[] file, byte[] head, long linesBefore, byte[] rows);

  static native void pushMessages(long task, byte[] stream, int partition, byte[] messages);

  static native void advance(long task, byte[] stream, int partition, long watermark);

  static native void end(long task, byte[] stream, int partition);

  static native void receive(long task, byte[] parcel);

  /** Null if there is no more. Tells the output's kind and its receiver. */
  static native byte[] drain(long task, long[] about);

  static native long counter(long task, int counter);

  static native byte[] save(long task, int shard);

  static native void restore(long task, byte[] saved);
}
