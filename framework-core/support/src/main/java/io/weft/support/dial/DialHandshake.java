package io.weft.support.dial;

import io.weft.internal.net.PeerProof;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * The handshake by which both ends of a new socket prove that it belongs to this connection. A
 * successful TCP connect is not enough, since the same private address can lead to an unrelated
 * host or to another node.
 *
 * <pre>{@code
 * dialler     ->  16 bytes that name the connection
 *             <-  the listener's 16-byte proof, and the source and destination that it sees
 *             ->  the dialler's 16-byte proof, on the one socket that it keeps, and a byte that
 *                 says whether a NAT has changed either address
 * }</pre>
 */
final class DialHandshake {
  private static final int BYTES = 16;

  private final byte[] tag;
  private final byte[] listenersProof;
  private final byte[] diallersProof;
  private final List<InetAddress> ownAddresses;
  private volatile boolean translated;

  /** Derives the values for a dial to the initiator, or else to the acceptor. */
  DialHandshake(Setup setup, boolean toInitiator) {
    this(setup, toInitiator, List.of());
  }

  /** Does the same for a dial that this host makes itself, from one of those addresses. */
  DialHandshake(Setup setup, boolean toInitiator, List<InetAddress> ownAddresses) {
    this.ownAddresses = ownAddresses;
    String direction = toInitiator ? " to the initiator" : "";
    byte[] proofs = setup.secret("proofs" + direction);
    tag = Arrays.copyOf(setup.secret("tag" + direction), BYTES);
    listenersProof = Arrays.copyOf(proofs, BYTES);
    diallersProof = Arrays.copyOfRange(proofs, BYTES, 2 * BYTES);
  }

  String tag() {
    return HexFormat.of().formatHex(tag);
  }

  /** The dialler's first two steps. It returns the link, or closes it. */
  Link begin(Link link, Deadline deadline) throws IOException {
    return PeerProof.exchange(link, tag, listenersProof, deadline);
  }

  /** The dialler's last step. It returns the link, or closes it. */
  Link confirm(Link link, InetAddress dialled, Deadline deadline) throws IOException {
    try (BlockingLink wire = new BlockingLink(link, "the new connection")) {
      ByteBuffer seen = ByteBuffer.allocate(2 * BYTES);
      wire.readFully(seen, deadline);
      InetAddress source = decode(seen.array(), 0);
      translated =
          !(source.isLoopbackAddress()
                  ? dialled.isLoopbackAddress()
                  : ownAddresses.contains(source))
              || !dialled.equals(decode(seen.array(), BYTES));
      ByteBuffer last = ByteBuffer.allocate(BYTES + 1).put(diallersProof);
      wire.write(last.put((byte) (translated ? 1 : 0)).flip(), deadline);
      return wire.detach();
    }
  }

  /** Returns whether the socket that was kept crosses a NAT, once the last step is done. */
  boolean translated() {
    return translated;
  }

  /** The listener's first step. */
  static String readTag(SocketChannel socket, Deadline deadline) throws IOException {
    return HexFormat.of().formatHex(read(socket, BYTES, deadline));
  }

  /** The listener's other two steps. */
  void answer(SocketChannel socket, Deadline deadline) throws IOException {
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    ByteBuffer reply = ByteBuffer.allocate(3 * BYTES).put(listenersProof);
    encode(socket.socket().getInetAddress(), reply);
    encode(socket.socket().getLocalAddress(), reply);
    socket.socket().getOutputStream().write(reply.array());
    byte[] last = Arrays.copyOf(read(socket, BYTES + 1, deadline), BYTES + 1);
    PeerProof.check(Arrays.copyOf(last, BYTES), diallersProof);
    translated = last[BYTES] != 0;
  }

  /** Writes an IPv4 address as an IPv4-mapped IPv6 one, which {@link #decode} turns back. */
  private static void encode(InetAddress address, ByteBuffer out) {
    if (address instanceof Inet4Address) {
      out.putLong(0).putInt(0xffff);
    }
    out.put(address.getAddress());
  }

  private static InetAddress decode(byte[] bytes, int offset) throws IOException {
    return InetAddress.getByAddress(Arrays.copyOfRange(bytes, offset, offset + BYTES));
  }

  private static byte[] read(SocketChannel socket, int count, Deadline deadline)
      throws IOException {
    socket.socket().setSoTimeout(deadline.timeoutMillis());
    return socket.socket().getInputStream().readNBytes(count);
  }
}
