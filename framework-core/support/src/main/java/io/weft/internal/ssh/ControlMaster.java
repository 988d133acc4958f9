package io.weft.internal.ssh;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * This process's use of an OpenSSH master connection: a logged-in ssh that opens tunnels on
 * request. It keeps a connection to the control socket open, which stops the master's {@code
 * ControlPersist} timer.
 */
final class ControlMaster implements Closeable, LoginWatcher.Login {
  /** A request needs no network, but the master may ask its user for permission. */
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);

  private final SshCommand command;
  private final SshConfiguration configuration;
  private final LoginFolder folder;
  private final Path control;
  private final Optional<LoginRoute> route;
  private final ControlSocket lease;
  private final Optional<ProcessHandle> process;

  /** Null for the user's own master, which Weft neither reads nor ends. */
  private final @Nullable SshLog log;

  /** The first destination that has answered, which is usually the rendezvous. */
  private final AtomicReference<@Nullable InetSocketAddress> known = new AtomicReference<>();

  /** Keeps callers from overflowing the control socket's backlog. */
  private final Object requestLock = new Object();

  private volatile boolean discarded;

  private ControlMaster(
      SshCommand command,
      SshConfiguration configuration,
      LoginFolder folder,
      Path control,
      Optional<LoginRoute> route,
      @Nullable Path logFile)
      throws IOException {
    this.command = command;
    this.configuration = configuration;
    this.folder = folder;
    this.control = control;
    this.route = route;
    this.lease = new ControlSocket(control, Deadline.after(REQUEST_TIMEOUT));
    try {
      this.process = ProcessHandle.of(lease.masterPid());
      this.log = logFile == null ? null : new SshLog(logFile);
    } catch (IOException e) {
      lease.close();
      throw e;
    }
  }

  /** Attaches to a master that the user has opened, if it answers. */
  static Optional<ControlMaster> ofUser(
      SshCommand command, SshConfiguration configuration, LoginFolder folder, Path control) {
    try {
      return Optional.of(
          new ControlMaster(command, configuration, folder, control, Optional.empty(), null));
    } catch (IOException absentOrStale) {
      return Optional.empty();
    }
  }

  /** Attaches to a master that Weft has opened, if it answers and its address is still there. */
  static Optional<ControlMaster> ofWeft(
      SshCommand command,
      SshConfiguration configuration,
      LoginFolder folder,
      LoginRecord.Opened opened,
      Path logFile) {
    Path control = folder.path().resolve(opened.socket());
    ControlMaster master;
    try {
      master = new ControlMaster(command, configuration, folder, control, opened.route(), logFile);
    } catch (IOException ended) {
      return Optional.empty();
    }
    if (master.watcher().findsDead()) {
      master.discard();
      master.close();
      return Optional.empty();
    }
    return Optional.of(master);
  }

  LoginWatcher watcher() {
    return new LoginWatcher(this, route);
  }

  /** Returns whether the master still takes requests. It is not thread-safe. */
  boolean alive() {
    return !discarded && !lease.ended() && Files.exists(control);
  }

  /** Returns whether this is the same ssh process as one that was discarded. */
  boolean wasDiscardedAs(ControlMaster earlier) {
    return earlier.discarded && earlier.process.equals(process);
  }

  /** Stops using a dead login. Ending Weft's own master breaks its tunnels in every process. */
  void discard() {
    discarded = true;
    if (log != null) {
      // Asked to exit, ssh would first wait to send what it has queued.
      process.ifPresent(ProcessHandle::destroyForcibly);
    }
  }

  /** Keeps the log within its limit while no tunnel is opened. */
  void trimLog() throws IOException {
    if (log != null) {
      log.mark();
    }
  }

  ProcessBuilder session(String remoteCommand) {
    return SshCommand.process(command.session(control, configuration, remoteCommand));
  }

  Link tunnel(InetSocketAddress destination) throws IOException {
    long mark = log == null ? 0 : log.mark();
    return new TunnelLink(
        forward(destination),
        () -> known.compareAndSet(null, destination),
        () -> failure(Text.hostPort(destination), mark));
  }

  /** ssh reports no failure on the tunnel's socket, but only in its log. */
  private IOException failure(String destination, long mark) throws IOException {
    if (log != null) {
      return SshErrors.ofConnection(command.host(), destination, log.since(mark).messages());
    }
    return new ConnectException(
        """
        the SSH host %s did not connect to %s: either that cannot be reached from there, or \
        forwarding is forbidden (AllowTcpForwarding). Only your open master connection is told \
        which, on its standard error\
        """
            .formatted(command.host(), destination));
  }

  /** Opens a tunnel and ends it at once. Only the server can make the master close it. */
  @Override
  public boolean isSilent(Duration limit) {
    InetSocketAddress destination = known.get();
    if (destination == null) {
      return false;
    }
    try (BlockingLink probe = new BlockingLink(forward(destination), "the SSH login")) {
      Deadline deadline = Deadline.after(limit);
      probe.closeWrite(deadline, BlockingLink.NO_TIMEOUT);
      probe.read(ByteBuffer.allocate(1), deadline);
      return false;
    } catch (IOException e) {
      return e instanceof SocketTimeoutException;
    }
  }

  /** Opens a tunnel on a thread of its own, since an interrupt would leave a forward behind. */
  private SocketLink forward(InetSocketAddress destination) throws IOException {
    Deadline deadline = Deadline.after(REQUEST_TIMEOUT);
    CompletableFuture<SocketLink> result = new CompletableFuture<>();
    Threads.startVirtual("weft-ssh-tunnel", () -> requestTunnel(destination, deadline, result));
    try {
      return result.join();
    } catch (CompletionException e) {
      String reason = Text.reason(e.getCause() == null ? e : e.getCause());
      throw new IOException("cannot use the SSH login to " + command.host() + ": " + reason, e);
    }
  }

  private void requestTunnel(
      InetSocketAddress destination, Deadline deadline, CompletableFuture<SocketLink> result) {
    Path path = folder.newPath();
    synchronized (requestLock) {
      try (ControlSocket socket = new ControlSocket(control, deadline)) {
        result.complete(socket.tunnel(path, destination));
      } catch (IOException | RuntimeException e) {
        result.completeExceptionally(e);
      }
    }
  }

  /** Leaves the master running, for other processes and for what the server still holds. */
  @Override
  public void close() {
    lease.close();
    Resources.closeQuietly(log);
  }
}
