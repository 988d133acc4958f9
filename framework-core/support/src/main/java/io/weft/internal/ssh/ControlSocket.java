package io.weft.internal.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.framing.FrameReader;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A client of a master connection's control socket, as OpenSSH's PROTOCOL.mux specifies it. It
 * makes the requests of {@code ssh -O} without starting a process for each.
 */
final class ControlSocket implements Closeable {
  // A message is a type, a request number (in a hello, the version), and a body.
  private static final int HELLO = 0x00000001;
  private static final int ALIVE_CHECK = 0x10000004;
  private static final int OPEN_FORWARD = 0x10000006;
  private static final int CLOSE_FORWARD = 0x10000007;
  private static final int OK = 0x80000001;
  private static final int ALIVE = 0x80000005;

  private static final int VERSION = 4;
  private static final int HEADER_BYTES = 8;
  private static final int LOCAL_FORWARD = 1;
  private static final int PORT_OF_A_PATH = -2;
  private static final byte[] NO_BODY = {};

  private final BlockingLink link;
  private final FrameReader frames;
  private final Deadline deadline;
  private int lastRequest;

  /** Connects and exchanges hellos. The deadline also applies to every later request. */
  ControlSocket(Path path, Deadline deadline) throws IOException {
    this.link = new BlockingLink(connect(path), "ssh's control socket");
    this.frames = new FrameReader(link);
    this.deadline = deadline;
    try {
      exchange(HELLO, VERSION, NO_BODY, HELLO);
    } catch (IOException e) {
      link.close();
      throw e;
    }
  }

  private static SocketLink connect(Path path) throws IOException {
    return new SocketLink(SocketChannel.open(UnixDomainSocketAddress.of(path)));
  }

  /**
   * Returns a socket that the master is connecting to {@code destination}. The forward lasts only
   * until the master has accepted that socket, so nothing of ours stays in it.
   */
  SocketLink tunnel(Path path, InetSocketAddress destination) throws IOException {
    byte[] forward = forward(path, destination);
    SocketLink socket = null;
    try {
      exchange(OPEN_FORWARD, ++lastRequest, forward, OK);
      try {
        socket = connect(path);
        // The master needs another turn of its loop to answer, and accepts in that turn.
        masterPid();
      } finally {
        exchange(CLOSE_FORWARD, ++lastRequest, forward, OK);
      }
      return socket;
    } catch (IOException e) {
      Resources.closeQuietly(socket);
      throw e;
    } finally {
      Resources.closeQuietly(() -> Files.deleteIfExists(path));
    }
  }

  long masterPid() throws IOException {
    ByteBuffer body = exchange(ALIVE_CHECK, ++lastRequest, NO_BODY, ALIVE);
    if (body.remaining() < Integer.BYTES) {
      throw notOpenSsh();
    }
    return Integer.toUnsignedLong(body.getInt());
  }

  /** Returns whether the master has closed this connection. It sends nothing unasked. */
  boolean ended() {
    try {
      return link.tryRead(ByteBuffer.allocate(1)) != 0;
    } catch (IOException e) {
      return true;
    }
  }

  private static byte[] forward(Path from, InetSocketAddress to) {
    byte[] path = from.toString().getBytes(UTF_8);
    byte[] host = to.getHostString().getBytes(UTF_8);
    ByteBuffer body = ByteBuffer.allocate(5 * Integer.BYTES + path.length + host.length);
    body.putInt(LOCAL_FORWARD);
    body.putInt(path.length).put(path).putInt(PORT_OF_A_PATH);
    body.putInt(host.length).put(host).putInt(to.getPort());
    return body.array();
  }

  private ByteBuffer exchange(int type, int number, byte[] body, int expected) throws IOException {
    ByteBuffer request = ByteBuffer.allocate(HEADER_BYTES + body.length);
    link.write(FrameReader.frame(request.putInt(type).putInt(number).put(body).array()), deadline);
    byte[] reply = frames.read(deadline);
    ByteBuffer header = ByteBuffer.wrap(reply);
    if (reply.length < HEADER_BYTES || header.getInt(Integer.BYTES) != number) {
      throw notOpenSsh();
    }
    if (header.getInt(0) != expected) {
      int start = Math.min(reply.length, HEADER_BYTES + Integer.BYTES); // After the text's length.
      String reason = new String(reply, start, reply.length - start, UTF_8);
      throw new IOException("ssh refused: " + Text.printable(reason));
    }
    return header.position(HEADER_BYTES);
  }

  private static ProtocolException notOpenSsh() {
    return new ProtocolException("its control socket does not answer as OpenSSH's does");
  }

  @Override
  public void close() {
    link.close();
  }
}
