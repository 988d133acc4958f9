package io.weft.internal.net;

import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The ports on which a node may listen. Port 0 alone leaves the choice to the system. */
public record PortRange(int first, int last) {
  public static final PortRange ANY = new PortRange(0, 0);

  /** Reads a port or a range that {@linkplain #isValid is valid}. */
  public static PortRange parse(String text) {
    String[] ends = text.split("-", 2);
    return new PortRange(
        Integer.parseInt(ends[0].strip()), Integer.parseInt(ends[ends.length - 1].strip()));
  }

  /** Returns whether {@code text} is a port or a range, as in {@code 20000-20100}. */
  public static boolean isValid(String text) {
    PortRange range = parse(text);
    return 1 <= range.first && range.first <= range.last && range.last <= 0xffff;
  }

  /** Returns whether every port of the range {@code inner} is in the range {@code outer}. */
  public static boolean contains(String outer, String inner) {
    return parse(outer).first <= parse(inner).first && parse(inner).last <= parse(outer).last;
  }

  /**
   * Listens on a free port, starting at a random one so that nodes do not queue up behind each
   * other.
   *
   * @param address null for all addresses
   */
  public ServerSocketChannel listen(@Nullable InetAddress address, int backlog) throws IOException {
    int count = last - first + 1;
    int start = ThreadLocalRandom.current().nextInt(count);
    String reason = "";
    for (int i = 0; i < count; i++) {
      ServerSocketChannel server = ServerSocketChannel.open();
      try {
        return server.bind(new InetSocketAddress(address, first + (start + i) % count), backlog);
      } catch (IOException e) {
        server.close();
        reason = Text.reason(e);
      }
    }
    throw new BindException(
        equals(ANY)
            ? "cannot listen: " + reason
            : "cannot listen on any port of %s-%s (%s); widen <tcp ports> in the site file"
                .formatted(first, last, reason));
  }
}
