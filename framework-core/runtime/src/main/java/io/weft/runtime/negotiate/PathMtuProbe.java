package io.weft.runtime.negotiate;

import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Sends full-sized packets both ways on a new path, to detect an MTU black hole. A handshake's
 * small packets may pass where these do not, and a stream would then keep moving to a path that
 * stalls.
 */
final class PathMtuProbe {
  /** More than a jumbo frame, and less than TCP sends before its first acknowledgement. */
  private static final int BYTES = 10_000;

  private PathMtuProbe() {}

  /**
   * Leaves the link open, whatever happens. A link may hold less than is sent, as {@code shm} does
   * when its memory is in use, so only the initiator waits to write before it has read.
   */
  static void run(Link link, boolean initiator, Deadline deadline) throws IOException {
    byte[] noise = new byte[BYTES];
    ThreadLocalRandom.current().nextBytes(noise); // A filter could compress zeros.
    BlockingLink wire = new BlockingLink(link, "the path");
    try {
      ByteBuffer out = ByteBuffer.wrap(noise);
      if (initiator) {
        wire.write(out, deadline);
      } else {
        wire.tryWrite(out);
        wire.tryFlush();
      }
      wire.readFully(ByteBuffer.allocate(BYTES), deadline);
      wire.write(out, deadline);
    } catch (SocketTimeoutException e) {
      throw new SocketTimeoutException("it opens, and large packets do not get through");
    } finally {
      wire.detach();
    }
  }
}
