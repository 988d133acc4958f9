package io.weft.cli.forward;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;

/** The local program behind an exposed service. {@code toString} gives its address. Thread-safe. */
public interface Backend extends Closeable {
  /** Connects to the program, within a bounded time. */
  SocketChannel dial() throws IOException;

  /** Does the same without blocking. */
  default CompletableFuture<SocketChannel> dialAsync() {
    return OffLoopCalls.run("weft-expose-dial", this::dial);
  }

  /** Ends the calls of {@link #dial} that wait for the program. */
  @Override
  default void close() {}
}
