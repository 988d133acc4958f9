package io.weft.support.fabric;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;

/** One connection's use of a conduit. */
final class FabricLink implements Link {
  private final Conduit conduit;
  private final Runnable onClose;

  FabricLink(Conduit conduit, Runnable onClose) {
    this.conduit = conduit;
    this.onClose = onClose;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    Pipe pipe = conduit.enter();
    try {
      return pipe.read(dst);
    } finally {
      conduit.leave();
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    Pipe pipe = conduit.enter();
    try {
      return pipe.write(src);
    } finally {
      conduit.leave();
    }
  }

  @Override
  public boolean flush() throws IOException {
    Pipe pipe = conduit.enter();
    try {
      return pipe.flush();
    } finally {
      conduit.leave();
    }
  }

  @Override
  public void closeWrite() throws IOException {
    conduit.enter().end();
    conduit.leave();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    return conduit.ready(direction, watch);
  }

  @Override
  public boolean linger() throws IOException {
    return confirmed();
  }

  @Override
  public boolean confirmed() throws IOException {
    Pipe pipe = conduit.enter();
    try {
      return pipe.confirmed();
    } finally {
      conduit.leave();
    }
  }

  @Override
  public void close() {
    onClose.run();
  }
}
