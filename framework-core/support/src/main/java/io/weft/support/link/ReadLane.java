package io.weft.support.link;

import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The reading direction of a {@link BlockingLink}. */
final class ReadLane extends Lane {
  ReadLane(Custody custody) {
    super(Direction.READ, custody);
  }

  int read(ByteBuffer dst, Deadline deadline, long patienceNanos) throws IOException {
    enter(deadline, patienceNanos);
    try {
      int count;
      while ((count = readOnce(dst)) == 0 && dst.hasRemaining()) {
        pause(deadline, patienceNanos);
      }
      return count;
    } finally {
      leave();
    }
  }

  int tryRead(ByteBuffer dst) throws IOException {
    if (!tryEnter()) {
      return 0;
    }
    try {
      return readOnce(dst);
    } finally {
      leave();
    }
  }

  private int readOnce(ByteBuffer dst) throws IOException {
    Link link = link();
    if (dst.isReadOnly()) {
      throw new IllegalArgumentException("cannot read into a read-only buffer");
    }
    try {
      return dst.hasRemaining() ? link.read(dst) : 0;
    } catch (IOException | RuntimeException | LinkageError e) {
      throw broke(e);
    }
  }
}
