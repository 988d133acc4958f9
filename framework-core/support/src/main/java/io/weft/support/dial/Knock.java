package io.weft.support.dial;

import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * How both ends of a new socket prove that it belongs to this connection. The same private address
 * can lead to a stranger, or to another node, so an answer alone counts for nothing.
 *
 * <pre>{@code
 * dialler     ->  16 bytes that name the connection
 *             <-  the listener's 16-byte proof
 *             ->  the dialler's 16-byte proof, on the one socket that it keeps
 * }</pre>
 */
final class Knock {
  private static final int BYTES = 16;

  private final byte[] tag;
  private final byte[] listenersProof;
  private final byte[] diallersProof;

  /** Derives the values for a dial to the initiator, or else to the acceptor. */
  Knock(Setup setup, boolean toInitiator) {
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
  Link knock(Link link, Deadline deadline) throws IOException {
    return Greetings.exchange(link, tag, listenersProof, deadline);
  }

  /** The dialler's last step. It returns the link, or closes it. */
  Link confirm(Link link, Deadline deadline) throws IOException {
    return Greetings.exchange(link, diallersProof, new byte[0], deadline);
  }

  /** The listener's first step. */
  static String readTag(SocketChannel socket, Deadline deadline) throws IOException {
    return HexFormat.of().formatHex(read(socket, deadline));
  }

  /** The listener's other two steps. */
  void answer(SocketChannel socket, Deadline deadline) throws IOException {
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    socket.socket().getOutputStream().write(listenersProof);
    Greetings.check(read(socket, deadline), diallersProof);
  }

  private static byte[] read(SocketChannel socket, Deadline deadline) throws IOException {
    socket.socket().setSoTimeout(deadline.timeoutMillis());
    return socket.socket().getInputStream().readNBytes(BYTES);
  }
}
