package io.weft.support.fabric;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The {@link Link} of one Weft connection, which runs each call under the lock of its {@link
 * FabricConnection}.
 */
record FabricLink(FabricConnection connection, Runnable onClose) implements Link {

  @Override
  public int read(ByteBuffer dst) throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.read(dst);
    } finally {
      connection.leave();
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.write(src);
    } finally {
      connection.leave();
    }
  }

  @Override
  public boolean flush() throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.flush();
    } finally {
      connection.leave();
    }
  }

  @Override
  public void closeWrite() throws IOException {
    connection.enter().end();
    connection.leave();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    return connection.ready(direction, watch);
  }

  @Override
  public boolean linger() throws IOException {
    return confirmed();
  }

  @Override
  public boolean confirmed() throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.confirmed();
    } finally {
      connection.leave();
    }
  }

  @Override
  public void close() {
    onClose.run();
  }
}
