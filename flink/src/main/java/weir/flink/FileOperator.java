package weir.flink;

import static weir.flink.Native.utf8;

import java.io.IOException;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Reads the parts of one stream's files. It gives parcels, or the result of a stateless plan, and keeps
 * nothing.
 */
final class FileOperator extends WeirOperator<FilePart> {
  private static final long serialVersionUID = 1;

  private final byte[] stream;

  FileOperator(Setting setting, String stream) {
    super(setting);
    this.stream = utf8(stream);
  }

  @Override
  public void open() throws Exception {
    super.open();
    openTask(Native.NO_SHARDS);
  }

  @Override
  public void processElement(StreamRecord<FilePart> record) throws IOException, InterruptedException {
    FilePart part = record.getValue();
    Native.setClock(task, Native.now());
    Native.pushPart(
        task, stream, part.partition(), utf8(part.file()), part.head(), part.linesBefore(), part.rows());
    if (part.isLast()) Native.end(task, stream, part.partition());
    drain();
  }
}
