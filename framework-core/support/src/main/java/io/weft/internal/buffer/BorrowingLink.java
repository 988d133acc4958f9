package io.weft.internal.buffer;

import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A link that can send from a writer's own buffer, which saves a copy. Such a send cannot be
 * cancelled, so only a blocking write without a timeout lends its buffer. These calls are the
 * writer's, and none blocks.
 */
public interface BorrowingLink extends Link {
  /**
   * As {@link #write}, but the bytes that it takes must stay as they are, and {@code src} must stay
   * reachable, while it {@link #isBorrowing}. Until then {@link #flush} returns false.
   */
  int borrow(ByteBuffer src) throws IOException;

  /**
   * Makes progress, and tells whether the buffer is still in use. That ends when the transport has
   * taken the bytes, which may need the peer's process but not its application, or when the link
   * breaks.
   */
  boolean isBorrowing();

  /**
   * Ends the use of the buffer at once, by breaking the link. The peer never reads what the buffer
   * holds afterwards.
   */
  void revoke();
}
