package io.weft.component.unix;

import com.kenai.jffi.internal.StubLoader;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.IOException;
import jnr.unixsocket.UnixSocketChannel;
import jnr.unixsocket.UnixSocketOptions;

/** The entry to the classes that {@link JnrLoader} loads. */
public final class JnrOpener implements JnrLoader.Opener {
  /** Uses a socket once, so that all of jnr is linked before any link depends on it. */
  public JnrOpener() throws IOException {
    if (!StubLoader.isLoaded()) {
      throw new IOException(StubLoader.getFailureCause());
    }
    UnixSocketChannel[] pair = UnixSocketChannel.pair();
    try (UnixSocketChannel one = pair[0];
        UnixSocketChannel _ = pair[1]) {
      one.configureBlocking(false);
      one.getOption(UnixSocketOptions.SO_PEERCRED);
    }
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return UnixHandshake.open(setup, deadline);
  }
}
