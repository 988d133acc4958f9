package io.weft.component.tcp;

import io.weft.spi.Deadline;
import io.weft.spi.Setup;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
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

  Knock(Setup setup) {
    byte[] proofs = setup.secret("proofs");
    tag = Arrays.copyOf(setup.secret("tag"), BYTES);
    listenersProof = Arrays.copyOf(proofs, BYTES);
    diallersProof = Arrays.copyOfRange(proofs, BYTES, 2 * BYTES);
  }

  String tag() {
    return HexFormat.of().formatHex(tag);
  }

  /** The dialler's first two steps. */
  void knock(SocketChannel socket, Deadline deadline) throws IOException {
    write(socket, tag);
    expect(socket, listenersProof, deadline);
  }

  /** The dialler's last step. */
  void confirm(SocketChannel socket) throws IOException {
    write(socket, diallersProof);
  }

  /** The listener's first step. */
  static String readTag(SocketChannel socket, Deadline deadline) throws IOException {
    return HexFormat.of().formatHex(read(socket, deadline));
  }

  /** The listener's other two steps. */
  void answer(SocketChannel socket, Deadline deadline) throws IOException {
    write(socket, listenersProof);
    expect(socket, diallersProof, deadline);
  }

  private static void expect(SocketChannel socket, byte[] proof, Deadline deadline)
      throws IOException {
    if (!MessageDigest.isEqual(read(socket, deadline), proof)) {
      throw new ProtocolException("somebody else answered");
    }
  }

  private static byte[] read(SocketChannel socket, Deadline deadline) throws IOException {
    socket.socket().setSoTimeout(deadline.timeoutMillis());
    return socket.socket().getInputStream().readNBytes(BYTES);
  }

  private static void write(SocketChannel socket, byte[] bytes) throws IOException {
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    socket.socket().getOutputStream().write(bytes);
  }
}
