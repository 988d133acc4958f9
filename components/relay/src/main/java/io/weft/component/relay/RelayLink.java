package io.weft.component.relay;

import io.weft.internal.text.Text;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A paired link to the rendezvous. It rewords failures to say that the relay was lost. */
final class RelayLink extends FilterLink {
  private final String peer;

  RelayLink(Link toRendezvous, String peer) {
    super(toRendezvous);
    this.peer = peer;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    try {
      return below.read(dst);
    } catch (IOException e) {
      throw lost(e);
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    try {
      return below.write(src);
    } catch (IOException e) {
      throw lost(e);
    }
  }

  @Override
  public boolean flush() throws IOException {
    try {
      return below.flush();
    } catch (IOException e) {
      throw lost(e);
    }
  }

  @Override
  public void closeWrite() throws IOException {
    try {
      below.closeWrite();
    } catch (IOException e) {
      throw lost(e);
    }
  }

  /** Both causes reach this end as the same reset. */
  private IOException lost(IOException cause) {
    return new IOException(
        "the relay through the rendezvous was lost (%s): either the rendezvous or %s has gone"
            .formatted(Text.reason(cause), peer),
        cause);
  }
}
