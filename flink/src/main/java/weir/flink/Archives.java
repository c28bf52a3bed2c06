package weir.flink;

import com.github.luben.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.TaggedInputStream;
import org.apache.flink.core.fs.Path;

/** Opens files, and unpacks those whose names end in .gz or .zst. */
final class Archives {
  private Archives() {}

  /** Reading a damaged archive throws a WeirException. A failure of its file system stays an IOException. */
  static InputStream open(Path path) throws IOException {
    String name = path.getName().toLowerCase(Locale.ROOT);
    InputStream file = path.getFileSystem().open(path);
    if (!name.endsWith(".gz") && !name.endsWith(".zst")) return file;
    TaggedInputStream packed = new TaggedInputStream(file);
    return new ProxyInputStream(
        name.endsWith(".gz") ? new GzipMembers(packed) : new ZstdInputStream(packed)) {
      @Override
      protected void handleIOException(IOException failure) throws IOException {
        packed.throwIfCauseOf(failure);
        String reason = failure.getMessage() == null ? "it ends too soon" : failure.getMessage();
        throw new WeirException("22000", "could not unpack file \"" + path.getPath() + "\": " + reason,
            "The file is damaged or cut short. Replace it with a sound copy.");
      }
    };
  }

  /**
   * The contents of all members of a gzip file, which may be padded with zeros. The JDK's GZIPInputStream
   * takes a damaged header after the first member for the end of the file.
   */
  private static final class GzipMembers extends InputStream {
    private final BufferedInputStream packed;
    private InputStream member;

    GzipMembers(InputStream file) { packed = new BufferedInputStream(file, 1 << 16); }

    @Override
    public int read(byte[] buffer, int start, int size) throws IOException {
      int count = member == null ? -1 : member.read(buffer, start, size);
      while (count < 0 && (member == null || findMember())) {
        // It reads one member, and leaves `packed` just after it.
        member = new GzipCompressorInputStream(packed);
        count = member.read(buffer, start, size);
      }
      return count;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    /** Skips any padding, and tells whether something follows. */
    private boolean findMember() throws IOException {
      int next;
      do {
        packed.mark(1);
        next = packed.read();
      } while (next == 0);
      packed.reset();
      return next > 0;
    }

    @Override
    public void close() throws IOException {
      try (packed) {
        if (member != null) member.close();
      }
    }
  }
}
