package weir.flink;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * A batch of messages as it crosses JNI: for each a MessageHead, as jni.cpp has it, and then its key and
 * value.
 */
final class Messages {
  private static final int HEAD_BYTES = 24;

  private ByteBuffer buffer = wrap(new byte[4096]);

  private static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  private static int sizeOf(byte[] bytes) { return bytes == null ? -1 : bytes.length; }

  void add(Message message) {
    int most = HEAD_BYTES + sizeOf(message.key()) + sizeOf(message.value()) + 2;
    if (buffer.remaining() < most) buffer = wrap(new byte[2 * buffer.capacity() + most]).put(buffer.flip());
    buffer.putLong(message.offset())
        .putLong(message.timestamp())
        .putInt(sizeOf(message.key()))
        .putInt(sizeOf(message.value()));
    if (message.key() != null) buffer.put(message.key());
    if (message.value() != null) buffer.put(message.value());
  }

  int size() { return buffer.position(); }

  /** Gives the batch, and begins another. */
  byte[] take() {
    byte[] batch = Arrays.copyOf(buffer.array(), size());
    buffer.clear();
    return batch;
  }

  static void forEach(byte[] batch, Consumer<Message> action) {
    for (ByteBuffer in = wrap(batch); in.hasRemaining();) {
      long offset = in.getLong();
      long timestamp = in.getLong();
      int keySize = in.getInt();
      int valueSize = in.getInt();
      action.accept(new Message(0, offset, timestamp, take(in, keySize), take(in, valueSize)));
    }
  }

  private static byte[] take(ByteBuffer in, int size) {
    if (size < 0) return null;
    byte[] bytes = new byte[size];
    in.get(bytes);
    return bytes;
  }
}
