package io.weft.cli.exec;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/**
 * Looks for ssh's escape in what is typed. At the start of a line, {@code ~.} fails the input,
 * which ends a session whose path is dead, and {@code ~~} stands for one tilde.
 */
final class EscapeFilter implements ReadableByteChannel {
  private static final byte ESCAPE = '~';
  private static final int BUFFER_BYTES = 4096;

  private final ReadableByteChannel keys;
  private final ByteBuffer typed = ByteBuffer.allocate(BUFFER_BYTES);

  /** One longer, for an escape that was held back. */
  private final ByteBuffer filtered = ByteBuffer.allocate(BUFFER_BYTES + 1).flip();

  private boolean atLineStart = true;
  private boolean escaped;

  EscapeFilter(ReadableByteChannel keys) {
    this.keys = keys;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    while (!filtered.hasRemaining()) {
      if (keys.read(typed.clear()) < 0) {
        return -1;
      }
      filtered.clear();
      for (typed.flip(); typed.hasRemaining(); ) {
        filter(typed.get());
      }
      filtered.flip();
    }
    int count = Math.min(dst.remaining(), filtered.remaining());
    dst.put(filtered.slice(filtered.position(), count));
    filtered.position(filtered.position() + count);
    return count;
  }

  private void filter(byte key) throws LocalStreamException {
    if (escaped && key == '.') {
      throw new LocalStreamException("disconnected by ~.", /* brokenPipe= */ false);
    }
    if (escaped && key != ESCAPE) {
      filtered.put(ESCAPE);
    }
    escaped = atLineStart && key == ESCAPE;
    if (!escaped) {
      filtered.put(key);
    }
    atLineStart = key == '\r' || key == '\n';
  }

  @Override
  public boolean isOpen() {
    return keys.isOpen();
  }

  @Override
  public void close() throws IOException {
    keys.close();
  }
}
