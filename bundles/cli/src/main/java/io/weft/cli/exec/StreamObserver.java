package io.weft.cli.exec;

import java.io.IOException;

/** Is told what becomes of a session's streams, on their threads. No method blocks. */
interface StreamObserver {
  /** That many bytes of a stream have been sent or received in messages. */
  default void carried(int stream, int bytes) {}

  /** A stream has been delivered to its end, or discarded. */
  default void delivered() {}

  /** A stream is broken. The other end has not been told. */
  void failed(IOException cause);
}
