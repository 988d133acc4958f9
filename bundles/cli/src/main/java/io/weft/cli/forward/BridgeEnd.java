package io.weft.cli.forward;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * One end of a {@link Bridge}: a blocking stream for one reader and one writer. A failure throws an
 * exception that names this end.
 */
interface BridgeEnd {
  /** Waits for at least one byte, and returns -1 at the clean end. */
  int read(ByteBuffer dst) throws IOException;

  /** Writes all of {@code src}. */
  void write(ByteBuffer src) throws IOException;

  void shutdownOutput() throws IOException;

  /** Closes so that the other party reads all that was written, and then a clean end. */
  void close();

  /** After {@link #close}, throws if what was written is found not to have arrived. */
  default void awaitDelivery() throws IOException {}

  /** Resets the connection. It does nothing after {@link #close}. */
  void abort();
}
