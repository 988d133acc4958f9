package io.weft.component;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** A link that gives out fixed bytes, a few at a time, and keeps what is written. */
public final class ScriptedLink implements Link {
  private final ByteBuffer script;
  private final int bytesPerRead;
  private final ByteArrayOutputStream written = new ByteArrayOutputStream();

  public ScriptedLink(byte[] script, int bytesPerRead) {
    this.script = ByteBuffer.wrap(script);
    this.bytesPerRead = bytesPerRead;
  }

  public byte[] written() {
    return written.toByteArray();
  }

  public int unread() {
    return script.remaining();
  }

  @Override
  public int read(ByteBuffer dst) {
    int count = Math.min(bytesPerRead, Math.min(dst.remaining(), unread()));
    dst.put(script.array(), script.position(), count);
    script.position(script.position() + count);
    return count > 0 ? count : -1;
  }

  @Override
  public int write(ByteBuffer src) {
    written.write(src.get());
    return 1;
  }

  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {}

  @Override
  public boolean ready(Direction direction, Watch watch) {
    return true;
  }

  @Override
  public void close() {}
}
