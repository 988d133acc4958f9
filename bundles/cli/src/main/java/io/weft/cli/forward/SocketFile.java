package io.weft.cli.forward;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;

/** The file of a listening Unix socket, which is deleted on close or when the process exits. */
final class SocketFile implements Closeable {
  private static final int S_IFMT = 0xf000;
  private static final int S_IFSOCK = 0xc000;

  private final Path path;
  private final Object identity;
  private boolean removed;

  private SocketFile(Path path) throws IOException {
    this.path = path;
    this.identity = identity(path);
  }

  /** Binds {@code server}, in place of a socket on which nobody listens any more. */
  static SocketFile bind(ServerSocketChannel server, UnixDomainSocketAddress address, int backlog)
      throws IOException {
    Path path = address.getPath();
    if (Files.exists(path, NOFOLLOW_LINKS)) {
      checkStale(address);
      Files.deleteIfExists(path);
    }
    server.bind(address, backlog);
    SocketFile file = new SocketFile(path);
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> Resources.closeQuietly(file), "weft-socket-file"));
    return file;
  }

  private static void checkStale(UnixDomainSocketAddress address) throws IOException {
    int mode = (Integer) Files.getAttribute(address.getPath(), "unix:mode", NOFOLLOW_LINKS);
    if ((mode & S_IFMT) != S_IFSOCK) {
      throw new BindException("it exists and is not a socket");
    }
    try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      probe.configureBlocking(false); // A listener with a full queue would hold a blocking call.
      probe.connect(address);
    } catch (ConnectException nobodyListens) {
      return;
    }
    throw new BindException("another program listens there");
  }

  private static Object identity(Path path) throws IOException {
    return Objects.requireNonNullElse(
        Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS).fileKey(), path);
  }

  /** Removes the file, unless another has taken its name. Call it while the socket is open. */
  @Override
  public synchronized void close() throws IOException {
    if (!removed && Files.exists(path, NOFOLLOW_LINKS) && identity(path).equals(identity)) {
      Files.deleteIfExists(path);
    }
    removed = true;
  }
}
