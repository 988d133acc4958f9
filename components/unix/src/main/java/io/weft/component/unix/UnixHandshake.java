package io.weft.component.unix;

import io.weft.internal.ffi.Libc;
import io.weft.internal.poll.DescriptorWatcher;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import jnr.unixsocket.UnixServerSocketChannel;
import jnr.unixsocket.UnixSocketAddress;
import jnr.unixsocket.UnixSocketChannel;
import jnr.unixsocket.UnixSocketOptions;

/**
 * Connects and authenticates the two sockets of a link. An abstract socket has no permissions, so
 * each end checks the other's uid and secret. The socket's name is secret too until it is bound, so
 * nobody can take it first, and a peer cannot direct this node to any other socket.
 *
 * <p>Each end reports a step over the negotiation channel after it has taken it, so no call blocks
 * on a socket.
 */
final class UnixHandshake {
  private static final int BACKLOG = 64;
  private static final int NAME_BYTES = 16;
  private static final List<String> SOCKETS = List.of("data", "ending");

  // The messages, in their order.
  private static final int LISTENING = 1;
  private static final int CALLED = 2;
  private static final int ANSWERED = 3;

  private final Setup setup;
  private final Deadline deadline;
  private final UnixSocketAddress address;
  private final int ownUid = (int) Libc.function("geteuid").call(0);

  private UnixHandshake(Setup setup, Deadline deadline) {
    this.setup = setup;
    this.deadline = deadline;
    address = address(setup.secret("name"));
  }

  static Link open(Setup setup, Deadline deadline) throws IOException {
    DescriptorWatcher watcher =
        setup.host().keep(DescriptorWatcher.class, DescriptorWatcher::start);
    UnixHandshake handshake = new UnixHandshake(setup, deadline);
    List<UnixSocketChannel> sockets = setup.initiator() ? handshake.listen() : handshake.call();
    return new UnixLink(sockets.get(0), sockets.get(1), watcher);
  }

  static UnixSocketAddress address(byte[] secret) {
    return new UnixSocketAddress("\0weft-" + HexFormat.of().formatHex(secret, 0, NAME_BYTES));
  }

  private List<UnixSocketChannel> listen() throws IOException {
    List<UnixSocketChannel> found = new ArrayList<>();
    try (UnixServerSocketChannel listener = UnixServerSocketChannel.open()) {
      listener.configureBlocking(false);
      listener.socket().bind(address, BACKLOG);
      send(LISTENING);
      await(CALLED);
      // The peer's sockets are in the backlog by now, in order, perhaps among those of others.
      for (int i = 0; i <= BACKLOG && found.size() < SOCKETS.size(); i++) {
        UnixSocketChannel caller = listener.accept();
        if (caller == null) {
          break;
        }
        String socket = SOCKETS.get(found.size());
        if (uidOf(setup.own(caller)) == ownUid && receiveProof(caller, "acceptor " + socket)) {
          sendProof(caller, "initiator " + socket);
          found.add(caller);
        } else {
          caller.close();
        }
      }
    }
    if (found.size() < SOCKETS.size()) {
      throw new IOException("no caller of this user proved to be " + setup.peer().name());
    }
    send(ANSWERED);
    return found;
  }

  private List<UnixSocketChannel> call() throws IOException {
    List<UnixSocketChannel> sockets =
        List.of(setup.own(UnixSocketChannel.open()), setup.own(UnixSocketChannel.open()));
    await(LISTENING);
    for (int i = 0; i < sockets.size(); i++) {
      connect(sockets.get(i));
      sendProof(sockets.get(i), "acceptor " + SOCKETS.get(i));
    }
    send(CALLED);
    await(ANSWERED);
    for (int i = 0; i < sockets.size(); i++) {
      if (!receiveProof(sockets.get(i), "initiator " + SOCKETS.get(i))) {
        throw new IOException("the Unix socket's owner did not prove to be " + setup.peer().name());
      }
    }
    return sockets;
  }

  private void connect(UnixSocketChannel socket) throws IOException {
    socket.configureBlocking(false);
    boolean connected;
    try {
      connected = socket.connect(address);
    } catch (IOException e) {
      throw new IOException(
          "cannot reach the Unix socket (%s); the two processes must share a network namespace"
              .formatted(Text.reason(e)),
          e);
    }
    if (!connected) {
      throw new IOException("other callers have filled the Unix socket's backlog");
    }
    int uid = uidOf(socket);
    if (uid != ownUid) {
      throw new IOException(
          "the two processes belong to different users, with the uids %s and %s"
              .formatted(Integer.toUnsignedString(uid), Integer.toUnsignedString(ownUid)));
    }
  }

  private static int uidOf(UnixSocketChannel socket) throws IOException {
    return socket.getOption(UnixSocketOptions.SO_PEERCRED).getUid();
  }

  private void sendProof(UnixSocketChannel socket, String label) throws IOException {
    new SocketCalls(socket.getFD()).send(ByteBuffer.wrap(setup.secret(label)));
  }

  private boolean receiveProof(UnixSocketChannel socket, String label) throws IOException {
    byte[] expected = setup.secret(label);
    byte[] shown = new byte[expected.length];
    return new SocketCalls(socket.getFD()).receive(ByteBuffer.wrap(shown)) == shown.length
        && MessageDigest.isEqual(expected, shown);
  }

  private void send(int type) throws IOException {
    setup.send(new FieldWriter(type).toBytes());
  }

  private void await(int type) throws IOException {
    int found = Fields.parse(setup.receive(deadline)).type();
    if (found != type) {
      throw new ProtocolException("unix expected message " + type + " and got " + found);
    }
  }
}
