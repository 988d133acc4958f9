package io.weft.cli.forward;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;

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
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Objects;
import java.util.Set;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The file of a listening Unix socket, which is deleted on close or when the process exits. */
final class SocketFile implements Closeable {
  private static final int S_IFMT = 0xf000;
  private static final int S_IFSOCK = 0xc000;

  private final Path path;
  private final Object identity;
  private final Thread exitHook =
      new Thread(() -> Resources.closeQuietly(this), "weft-socket-file");

  /** The only user to admit, if others could connect before the mode was set. */
  private final @Nullable UserPrincipal onlyUser;

  private boolean removed;

  private SocketFile(Path path, boolean shared) throws IOException {
    this.path = path;
    this.identity = identity(path);
    Set<PosixFilePermission> atBind = Files.getPosixFilePermissions(path, NOFOLLOW_LINKS);
    boolean wasOpen = atBind.contains(GROUP_WRITE) || atBind.contains(OTHERS_WRITE);
    this.onlyUser = wasOpen && !shared ? Files.getOwner(path, NOFOLLOW_LINKS) : null;
    Files.setPosixFilePermissions(
        path, PosixFilePermissions.fromString(shared ? "rw-rw-rw-" : "rwx------"));
  }

  /**
   * Binds {@code server}, in place of a socket on which nobody listens any more.
   *
   * @param shared whether every user may connect, or only this one
   */
  static SocketFile bind(
      ServerSocketChannel server, UnixDomainSocketAddress address, boolean shared)
      throws IOException {
    Path path = address.getPath();
    try {
      if (Files.exists(path, NOFOLLOW_LINKS)) {
        checkStale(address);
        Files.deleteIfExists(path);
      }
      server.bind(address, ServerSockets.BACKLOG);
      SocketFile file = new SocketFile(path, shared);
      Runtime.getRuntime().addShutdownHook(file.exitHook);
      return file;
    } catch (IOException e) {
      throw ServerSockets.cannotListen(address, e);
    }
  }

  boolean admits(SocketChannel client) throws IOException {
    return onlyUser == null
        || onlyUser.equals(client.getOption(ExtendedSocketOptions.SO_PEERCRED).user());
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
    try {
      Runtime.getRuntime().removeShutdownHook(exitHook);
    } catch (IllegalStateException exiting) {
      // The hook is running, or will find nothing to do.
    }
  }
}
