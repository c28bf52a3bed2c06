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
  private final InputStream in;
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

  /** The first part is the file's head. The last may have no rows. */
  FilePart next(int partition) throws IOException {
    boolean isFirst = offset == 0;
    Plan.Extent extent = findPart(isFirst);
    boolean isLast = isAtEnd && (extent.bytes() == 0 || !isFirst);
    byte[] rows = Arrays.copyOf(buffer, isLast ? filled : extent.bytes());
    FilePart part = new FilePart(partition, path.getPath(), head, lines, rows, isLast, Native.NO_TIME);
    if (isFirst) head = rows;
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
      Plan.Extent extent = plan.findRows(stream, buffer, filled);
      if (isHead) extent = plan.findHead(stream, buffer, filled);
      if (extent.bytes() > 0 || isAtEnd) return extent;
      buffer = Arrays.copyOf(buffer, 2 * buffer.length);
    }
  }

  /** Goes on from where an earlier cutter was. */
  void seek(long toOffset, long linesBefore) throws IOException {
    next(0);
    long buffered = Math.min(filled, toOffset - offset);
    filled -= (int) buffered;
    System.arraycopy(buffer, (int) buffered, buffer, 0, filled);
    if (in instanceof FSDataInputStream file) {
      file.seek(toOffset + filled);
    } else {
      in.skipNBytes(toOffset - offset - buffered);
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
