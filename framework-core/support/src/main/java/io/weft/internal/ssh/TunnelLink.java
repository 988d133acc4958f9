package io.weft.internal.ssh;

import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A socket that ssh forwards. If the server cannot connect it, ssh closes it with no reason, so an
 * end before the first byte is reported as a failure.
 */
final class TunnelLink extends FilterLink {
  /** Finds out why a tunnel ended before its first byte. */
  interface FailureLookup {
    IOException failure() throws IOException;
  }

  private final Runnable onAnswer;
  private final FailureLookup lookup;
  private volatile boolean answered;

  TunnelLink(Link socket, Runnable onAnswer, FailureLookup lookup) {
    super(socket);
    this.onAnswer = onAnswer;
    this.lookup = lookup;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    if (answered) {
      return below.read(dst);
    }
    int count;
    try {
      count = below.read(dst);
    } catch (IOException e) {
      throw lookup.failure();
    }
    if (count < 0) {
      throw lookup.failure();
    }
    if (count > 0) {
      answered = true;
      onAnswer.run();
    }
    return count;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    try {
      return below.write(src);
    } catch (IOException e) {
      throw answered ? e : lookup.failure();
    }
  }
}
