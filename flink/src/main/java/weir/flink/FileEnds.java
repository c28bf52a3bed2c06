package weir.flink;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.PathMatcher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.assigners.SimpleSplitAssigner;
import org.apache.flink.connector.file.src.enumerate.FileEnumerator;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;

/** connector = 'file', as Flink's file source and sink. A path may name any file system that Flink has. */
final class FileEnds {
  private FileEnds() {}

  /** The files that a stream or table names, sorted by name. There is at least one. */
  static List<FileStatus> list(Description.End end) throws IOException {
    List<FileStatus> files = matches(absolute(end.options().get("path")));
    files.removeIf(FileStatus::isDir);
    if (files.isEmpty()) {
      throw new WeirException("58P01", "no file matches the path of \"" + end.name() + "\"",
          "It names a file, or several as in 'parts/*.csv'. "
              + "A relative path starts at the working directory.");
    }
    files.sort(Comparator.comparing(file -> file.getPath().toString()));
    return files;
  }

  static Path absolute(String path) {
    return new Path(path.matches("\\w+:/.*") ? path : "file:" + new File(path).getAbsolutePath());
  }

  private static List<FileStatus> matches(Path pattern) throws IOException {
    List<FileStatus> found = new ArrayList<>();
    if (pattern.getFileSystem().exists(pattern)) {
      found.add(pattern.getFileSystem().getFileStatus(pattern));
    } else if (pattern.getParent() != null && pattern.getPath().matches(".*[*?\\[].*")) {
      PathMatcher glob = FileSystems.getDefault().getPathMatcher("glob:" + pattern.getName());
      for (FileStatus folder : matches(pattern.getParent())) {
        if (!folder.isDir()) continue;
        for (FileStatus entry : pattern.getFileSystem().listStatus(folder.getPath())) {
          String name = entry.getPath().getName();
          boolean isHidden = name.startsWith(".") && !pattern.getName().startsWith(".");
          if (!isHidden && glob.matches(java.nio.file.Path.of(name))) found.add(entry);
        }
      }
    }
    return found;
  }

  static Query.TableFile readTable(String table, FileStatus file) throws IOException {
    try (InputStream in = Archives.open(file.getPath())) {
      return new Query.TableFile(table, in.readAllBytes());
    }
  }

  /**
   * Each file is a partition. Its first row says how far time can go before it is read, and shows a wrong
   * header now.
   */
  static List<ShardOperator.Partition> partitions(Plan plan, String stream, List<FileStatus> files)
      throws IOException {
    List<ShardOperator.Partition> partitions = new ArrayList<>();
    for (FileStatus file : files) {
      try (FileCutter cutter = new FileCutter(plan, stream, file.getPath(), 4096)) {
        long watermark = plan.firstWatermark(stream, cutter.next(0));
        partitions.add(
            new ShardOperator.Partition(stream, partitions.size(), file.getPath().toString(), watermark));
      }
    }
    return partitions;
  }

  static FileSource<FilePart> source(
      FilePartFormat format, List<FileStatus> files, List<ShardOperator.Partition> partitions) {
    // The assigner hands out the last split first, and the earliest file should be read first.
    Comparator<ShardOperator.Partition> byTime = Comparator.comparingLong(ShardOperator.Partition::watermark);
    FileSourceSplit[] splits =
        partitions.stream()
            .sorted(byTime.thenComparingInt(ShardOperator.Partition::number).reversed())
            .map(partition -> splitOf(partition.number(), files.get(partition.number())))
            .toArray(FileSourceSplit[] ::new);
    return FileSource.forBulkFileFormat(format, files.get(0).getPath())
        .setFileEnumerator(new Listed(splits))
        .setSplitAssigner(SimpleSplitAssigner::new)
        .build();
  }

  /**
   * Makes Flink pause a reader that is more than `ticks` ahead of the slowest of its group. The operators
   * ignore these watermarks.
   */
  static WatermarkStrategy<FilePart> inStep(String group, long ticks) {
    // Flink takes any number for milliseconds.
    return WatermarkStrategy.<FilePart>forGenerator(context -> new PartWatermarks())
        .withWatermarkAlignment(group, Duration.ofMillis(ticks), Duration.ofMillis(20));
  }

  private static final class PartWatermarks implements WatermarkGenerator<FilePart> {
    @Override
    public void onEvent(FilePart part, long timestamp, WatermarkOutput output) {
      output.emitWatermark(new Watermark(part.watermark()));
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {}
  }

  private static FileSourceSplit splitOf(int partition, FileStatus file) {
    return new FileSourceSplit(Integer.toString(partition), file.getPath(), 0, file.getLen(),
        file.getModificationTime(), file.getLen());
  }

  private record Listed(FileSourceSplit[] splits) implements FileEnumerator.Provider, FileEnumerator {
    @Override
    public FileEnumerator create() {
      return this;
    }

    @Override
    public Collection<FileSourceSplit> enumerateSplits(Path[] paths, int desired) {
      return List.of(splits);
    }
  }

  /** Each file sink needs a folder of its own. `notify` is told of one that has an earlier job's output. */
  static void checkFolders(List<Description.End> sinks, Consumer<String> notify) throws IOException {
    Map<Path, String> writers = new HashMap<>();
    for (Description.End sink : sinks) {
      if (!sink.connector().equals("file")) continue;
      Path folder = absolute(sink.options().get("path"));
      String other = writers.put(folder, sink.name());
      if (other != null) {
        throw new WeirException("55006",
            "sinks \"" + other + "\" and \"" + sink.name() + "\" have the same path",
            "Give each a folder of its own.");
      }
      FileSystem system = folder.getFileSystem();
      if (!system.exists(folder)) continue;
      if (!system.getFileStatus(folder).isDir()) {
        throw new WeirException("58P02", "the path of sink \"" + sink.name() + "\" is a file",
            "Here it names a folder, which gets the parts.");
      }
      if (Stream.of(system.listStatus(folder)).anyMatch(file -> file.getPath().getName().startsWith("part-")))
        notify.accept(
            "the folder of sink \"" + sink.name() + "\" has parts already, and this job adds to them");
    }
  }

  /** Each subtask commits a part at each checkpoint. */
  static FileSink<Chunk> sink(Description.End end) {
    return FileSink.forBulkFormat(absolute(end.options().get("path")), new PartWriters(end.headerBase64()))
        .withBucketAssigner(new BasePathBucketAssigner<>())
        .withOutputFileConfig(OutputFileConfig.builder().withPartSuffix("." + end.format()).build())
        .build();
  }

  private record PartWriters(byte[] header) implements BulkWriter.Factory<Chunk> {
    @Override
    public BulkWriter<Chunk> create(FSDataOutputStream out) throws IOException {
      out.write(header);
      return new BulkWriter<>() {
        @Override
        public void addElement(Chunk lines) throws IOException {
          out.write(lines.data());
        }

        @Override
        public void flush() {}

        @Override
        public void finish() {}
      };
    }
  }
}
