package io.weft.spi;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A link that passes calls to the link below. A filter overrides what it changes. {@link #deferEnd}
 * stops here, since a filter may need the end below for its own.
 */
public abstract class FilterLink implements Link {
  /** The next layer down. */
  protected final Link below;

  /** Makes a link on top of {@code below}, which it then owns. */
  protected FilterLink(Link below) {
    this.below = below;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    return below.read(dst);
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    return below.write(src);
  }

  @Override
  public boolean flush() throws IOException {
    return below.flush();
  }

  @Override
  public void closeWrite() throws IOException {
    below.closeWrite();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    return below.ready(direction, watch);
  }

  @Override
  public boolean linger() throws IOException {
    return below.linger();
  }

  @Override
  public boolean confirmed() throws IOException {
    return below.confirmed();
  }

  @Override
  public void close() {
    below.close();
  }
}
