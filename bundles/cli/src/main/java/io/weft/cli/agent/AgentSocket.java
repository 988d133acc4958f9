package io.weft.cli.agent;

import io.weft.internal.files.UnixFile;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import jdk.net.ExtendedSocketOptions;

/**
 * An agent's Unix socket. Both ends check that its folder is private, and that the other end runs
 * as the folder's owner. The first byte of a connection selects its handler.
 */
final class AgentSocket implements Closeable {
  private static final Log LOG = Log.named("io.weft.cli");
  private static final int BACKLOG = 4096;
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

  private final ServerSocketChannel server;
  private final Map<Integer, Agent.Handler> handlers;
  private final UserPrincipal user;
  private final OwnedFile file;

  /** Listens in a folder that no other agent uses, and replaces a socket that one left there. */
  AgentSocket(Path folder, Map<Integer, Agent.Handler> handlers) throws IOException {
    this(folder, Agent.SOCKET, handlers);
  }

  AgentSocket(Path folder, String name, Map<Integer, Agent.Handler> handlers) throws IOException {
    this.handlers = handlers;
    this.user = ownerOf(folder);
    Path path = folder.resolve(name);
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      Files.deleteIfExists(path);
      server.bind(UnixDomainSocketAddress.of(path), BACKLOG);
      file = OwnedFile.at(path);
    } catch (IOException e) {
      server.close();
      throw new IOException("cannot listen on " + path + ": " + Text.reason(e), e);
    }
    Threads.startAcceptor("weft-agent-accept", this::acceptAll);
  }

  /** Connects to the agent in that folder, and sends the first bytes. */
  static SocketChannel dial(Path folder, byte[] first) throws IOException {
    return dial(folder, Agent.SOCKET, first);
  }

  static SocketChannel dial(Path folder, String name, byte[] first) throws IOException {
    UserPrincipal user = ownerOf(folder);
    SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve(name)));
    try {
      checkPeer(socket, user);
      socket.write(ByteBuffer.wrap(first));
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  /** Tells whether this is a folder, and no link, that is this user's and closed to all others. */
  static boolean isPrivate(Path folder) {
    try {
      Optional<UnixFile> file = UnixFile.of(folder, LinkOption.NOFOLLOW_LINKS);
      // The set-group-ID bit may be inherited from the parent.
      return file.isPresent() && (file.get().mode() & 0170777) == 040700 && file.get().isOwn();
    } catch (IOException absent) {
      return false;
    }
  }

  private static UserPrincipal ownerOf(Path folder) throws IOException {
    if (!isPrivate(folder)) {
      throw new IOException(folder + " is not a folder of yours with mode 700");
    }
    return Files.getOwner(folder, LinkOption.NOFOLLOW_LINKS);
  }

  private static void checkPeer(SocketChannel socket, UserPrincipal user) throws IOException {
    UserPrincipal peer = socket.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
    if (!peer.equals(user)) {
      throw new IOException(
          "the other end of the agent's socket runs as " + peer + ", and not as " + user);
    }
  }

  /** Reads from a blocking socket until the buffer is full. */
  static ByteBuffer read(SocketChannel socket, int bytes) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(bytes);
    while (buffer.hasRemaining()) {
      if (socket.read(buffer) < 0) {
        throw new EOFException("the client closed the agent's socket");
      }
    }
    return buffer.flip();
  }

  private void acceptAll() {
    while (server.isOpen()) {
      try {
        SocketChannel socket = server.accept();
        Threads.startVirtual("weft-agent-client", () -> serve(socket));
      } catch (IOException e) {
        if (server.isOpen()) {
          // A shortage of descriptors passes.
          LOG.warn("the agent cannot accept a local connection: " + Text.reason(e));
          LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
        }
      }
    }
  }

  private void serve(SocketChannel socket) {
    try {
      checkPeer(socket, user);
    } catch (IOException e) {
      LOG.warn("refused a local connection: " + Text.reason(e));
      Resources.closeQuietly(socket);
      return;
    }
    try {
      int first = read(socket, 1).get() & 0xff;
      Agent.Handler handler = handlers.get(first);
      if (handler == null) {
        throw new IOException("no request starts with the byte " + first);
      }
      handler.serve(socket);
    } catch (IOException e) {
      LOG.debug("a local request failed", e);
      Resources.closeQuietly(socket);
    } catch (RuntimeException e) {
      LOG.error("a local request failed", e);
      Resources.closeQuietly(socket);
    }
  }

  OwnedFile file() {
    return file;
  }

  @Override
  public void close() {
    file.delete();
    Resources.closeQuietly(server);
  }
}
