package io.weft.component.ssh;

import io.weft.internal.text.Text;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/**
 * A socket that ssh forwards. If the server cannot connect it, ssh closes it with no reason, so an
 * end before the first byte is reported as a failure.
 */
final class TunnelLink extends FilterLink {
  private final ControlMaster.FailureLookup lookup;
  private volatile boolean answered;

  private TunnelLink(Link socket, ControlMaster.FailureLookup lookup) {
    super(socket);
    this.lookup = lookup;
  }

  static TunnelLink open(ControlMaster master, InetSocketAddress destination) throws IOException {
    ControlMaster.FailureLookup lookup = master.watch(Text.hostPort(destination));
    return new TunnelLink(master.tunnel(destination), lookup);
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
    answered = count > 0;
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
