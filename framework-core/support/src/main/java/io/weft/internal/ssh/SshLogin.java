package io.weft.internal.ssh;

import io.weft.ConfigException;
import io.weft.LoginRefusedException;
import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Link;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One user of the login that all Weft processes share. It logs in on first use, on a thread of its
 * own, so that a cancelled dial does not interrupt a password prompt. A lost login is repeated. A
 * refused one is not, because repeated failures lock accounts, but a login that another process
 * makes later is used. It is thread-safe.
 */
public final class SshLogin implements Closeable {
  private static final Log LOG = Log.named("io.weft");

  /** A program that makes one node after another gets no more tries than one in this time. */
  private static final Duration RECENT = Duration.ofSeconds(30);

  /** The thread logs in, and then watches the login until it is interrupted. */
  private record Attempt(Thread thread, CompletableFuture<ControlMaster> result) {}

  private final SshCommand command;
  private volatile Instant refusalsSince = Instant.now().minus(RECENT);

  /** The latest master, to recognise one of the user's own that was found dead. */
  private volatile @Nullable ControlMaster lastMaster;

  // Guarded by this.
  private @Nullable Attempt latest;
  private boolean closed;

  public SshLogin(SshCommand command) {
    this.command = command;
  }

  /**
   * Opens a link to an address as the SSH host sees it. If that cannot connect, the link's first
   * read or write fails.
   *
   * @throws LoginRefusedException if the login is refused, or was earlier
   */
  public Link dial(InetSocketAddress destination) throws IOException {
    return await().tunnel(destination);
  }

  /** Describes a process that has the remote user's shell run a command, through this login. */
  public ProcessBuilder session(String remoteCommand) throws IOException {
    return await().session(remoteCommand);
  }

  /**
   * Returns whether a process belongs to a shared login, which ends by itself. Only Linux tells, by
   * the file that has the process's errors.
   */
  public static boolean includes(ProcessHandle process) {
    try {
      return LoginFolder.holds(Files.readSymbolicLink(Path.of("/proc/" + process.pid(), "fd/2")));
    } catch (IOException unknown) {
      return false;
    }
  }

  /** Lets the next use try once more after a refusal. */
  public void forgetRefusal() {
    refusalsSince = Instant.now();
  }

  private ControlMaster await() throws IOException {
    try {
      return current().result().get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the SSH login to " + command.host() + " is not done yet");
    } catch (ExecutionException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw switch (cause) {
        case LoginRefusedException _ -> new LoginRefusedException(Text.reason(cause), cause);
        case ConfigException _ -> new ConfigException(Text.reason(cause), cause);
        default -> new IOException(Text.reason(cause), cause);
      };
    }
  }

  private synchronized Attempt current() throws IOException {
    if (closed) {
      throw nodeClosed();
    }
    if (latest == null || needsNewAttempt(latest.result())) {
      Attempt previous = latest;
      CompletableFuture<ControlMaster> result = new CompletableFuture<>();
      Thread thread = Threads.startVirtual("weft-ssh-login", () -> run(previous, result));
      latest = new Attempt(thread, result);
    }
    return latest;
  }

  private static boolean needsNewAttempt(CompletableFuture<ControlMaster> result) {
    return switch (result.state()) {
      case RUNNING -> false;
      case SUCCESS -> !result.resultNow().alive();
      default -> true;
    };
  }

  private void run(@Nullable Attempt previous, CompletableFuture<ControlMaster> result) {
    try {
      end(previous);
      ControlMaster master = logIn();
      lastMaster = master;
      result.complete(master);
      Threads.runUntilInterrupted(() -> watch(master));
    } catch (InterruptedException e) {
      result.completeExceptionally(nodeClosed());
    } catch (IOException | RuntimeException e) {
      result.completeExceptionally(e);
    }
  }

  private ControlMaster logIn() throws IOException, InterruptedException {
    SharedLogin shared = new SharedLogin(command);
    Optional<ControlMaster> users = shared.usersMaster();
    if (users.isPresent()) {
      ControlMaster earlier = lastMaster;
      if (earlier == null || !users.get().wasDiscardedAs(earlier)) {
        return users.get();
      }
      users.get().close();
    }
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return shared.master(refusalsSince);
  }

  private void watch(ControlMaster master) throws InterruptedException {
    LoginWatcher watcher = master.watcher();
    do {
      PeriodicTask.sleep(LoginWatcher.TICK);
      try {
        master.trimLog();
      } catch (IOException e) {
        LOG.debug("cannot trim the log of ssh", e);
      }
    } while (!watcher.findsDead());
    LOG.info("the SSH login to " + command.host() + " has not survived a change of network");
    master.discard();
  }

  private static IOException nodeClosed() {
    return new IOException("the node is closed");
  }

  private static void end(@Nullable Attempt attempt) {
    if (attempt != null) {
      attempt.thread().interrupt();
      Threads.join(attempt.thread());
      Resources.closeQuietly(attempt.result().exceptionally(_ -> null).join());
    }
  }

  /** Stops using the login. It ends when no process has used it for the time of {@code linger}. */
  @Override
  public void close() {
    Attempt last;
    synchronized (this) {
      last = closed ? null : latest;
      closed = true;
    }
    end(last);
  }
}
