package weir.flink;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;

/**
 * Reads a file in parts that end where rows do. Only Weir's format knows where that is, as a quote may hide
 * a line break.
 */
final class FileCutter implements Closeable {
  private final Plan plan;
  private final String stream;
  private final Path path;
  private InputStream in;
  private byte[] buffer;
  private int filled;
  private boolean isAtEnd;

  private byte[] head = new byte[0];
  /** Of the content, unpacked, that has been given out. */
  private long offset;
  private long lines;

  FileCutter(Plan plan, String stream, Path path, int partBytes) throws IOException {
    this.plan = plan;
    this.stream = stream;
    this.path = path;
    buffer = new byte[partBytes];
    in = Archives.open(path);
  }

  /** The first part is the file's head, unless that has to be searched for. The last may have no rows. */
  FilePart next(int partition) throws IOException { return cut(partition, offset == 0); }

  private FilePart cut(int partition, boolean isFirst) throws IOException {
    Plan.Extent extent = findPart(isFirst);
    boolean isLast = isAtEnd && (extent.bytes() == 0 || !isFirst);
    byte[] rows = Arrays.copyOf(buffer, isLast ? filled : extent.bytes());
    FilePart part = new FilePart(partition, path.getPath(), head, lines, rows, isLast, Native.NO_TIME);
    if (isFirst && head.length == 0) head = rows;
    filled -= rows.length;
    System.arraycopy(buffer, rows.length, buffer, 0, filled);
    offset += rows.length;
    lines += extent.lines();
    return part;
  }

  private Plan.Extent findPart(boolean isHead) throws IOException {
    while (true) {
      filled += in.readNBytes(buffer, filled, buffer.length - filled);
      isAtEnd = filled < buffer.length;
      // This one also refuses a row that is too long, so the buffer cannot grow for ever.
      Plan.Extent rows = plan.findRows(stream, buffer, filled);
      Plan.Extent extent = isHead ? plan.findHead(stream, buffer, filled) : rows;
      if (extent.bytes() > 0 || isAtEnd) return extent;
      if (rows.bytes() > 0 && isJson()) {
        head = searchForHead();
        return rows;
      }
      buffer = Arrays.copyOf(buffer, 2 * buffer.length);
    }
  }

  private boolean isJson() throws IOException {
    return plan.describe().streams().stream().anyMatch(
        end -> end.name().equals(stream) && end.format().equals("json"));
  }

  /** A JSON file's head can be anywhere in it. Without one, its parts are refused, as the file should be. */
  private byte[] searchForHead() throws IOException {
    try (FileCutter ahead = new FileCutter(plan, stream, path, buffer.length)) {
      while (true) {
        FilePart part = ahead.cut(0, false);
        // The file's last line may have no line break.
        byte[] rows = Arrays.copyOf(part.rows(), part.rows().length + 1);
        rows[rows.length - 1] = '\n';
        int size = plan.findHead(stream, rows, rows.length).bytes();
        if (size > 0 || part.isLast()) return Arrays.copyOf(rows, size);
      }
    }
  }

  /** Goes on from where an earlier cutter was. */
  void seek(long toOffset, long linesBefore) throws IOException {
    next(0);
    // The earlier cutter's first part may have been shorter than this one's.
    in.close();
    in = Archives.open(path);
    filled = 0;
    if (in instanceof FSDataInputStream file) {
      file.seek(toOffset);
    } else {
      in.skipNBytes(toOffset);
    }
    offset = toOffset;
    lines = linesBefore;
  }

  long offset() { return offset; }

  long lines() { return lines; }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
