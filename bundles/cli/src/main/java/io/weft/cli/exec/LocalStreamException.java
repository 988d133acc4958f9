package io.weft.cli.exec;

import java.io.IOException;

/** A failure of one of this process's standard streams, and not of the connection. */
final class LocalStreamException extends IOException {
  private static final long serialVersionUID = 1;

  private final boolean brokenPipe;

  LocalStreamException(String message, boolean brokenPipe) {
    super(message);
    this.brokenPipe = brokenPipe;
  }

  /** Returns whether the program that read the stream has closed it. */
  boolean isBrokenPipe() {
    return brokenPipe;
  }
}
