package io.weft.component.ssh;

import static java.util.stream.Collectors.toMap;

import io.weft.ConfigException;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A node's single SSH login. It runs on a thread of its own, so that a cancelled dial does not
 * interrupt a password prompt. A lost login is repeated. A refused one never is, because repeated
 * failures lock accounts.
 */
final class SshLogin implements Closeable {
  private record Attempt(Thread thread, CompletableFuture<ControlMaster> result) {}

  private final SshCommand command;

  // Guarded by this.
  private @Nullable Attempt latest;
  private boolean closed;

  SshLogin(SshCommand command) {
    this.command = command;
  }

  /** Waits for a master. A {@link ConfigException} is final. */
  ControlMaster await() throws IOException {
    try {
      return current().result().get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the SSH login to " + command.host() + " is not done yet");
    } catch (ExecutionException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw cause instanceof ConfigException
          ? new ConfigException(Text.reason(cause), cause)
          : new IOException(Text.reason(cause), cause);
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
      default -> !(result.exceptionNow() instanceof ConfigException);
    };
  }

  private void run(@Nullable Attempt previous, CompletableFuture<ControlMaster> result) {
    try {
      end(previous);
      result.complete(logIn(Deadline.after(ControlMaster.LOGIN_TIMEOUT)));
    } catch (InterruptedException e) {
      result.completeExceptionally(nodeClosed());
    } catch (IOException | RuntimeException e) {
      result.completeExceptionally(e);
    }
  }

  private ControlMaster logIn(Deadline deadline) throws IOException, InterruptedException {
    Map<String, String> configuration = configuration(deadline);
    String control = configuration.get("controlpath");
    if (control != null) {
      ControlMaster existing = new ExistingMaster(command.host(), Path.of(control));
      if (existing.alive()) {
        return existing;
      }
    }
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return ManagedMaster.logIn(command, configuration, deadline);
  }

  private Map<String, String> configuration(Deadline deadline)
      throws IOException, InterruptedException {
    try (SshProcess ssh = SshProcess.start(_ -> command.printConfiguration())) {
      ssh.awaitExit(Duration.ofNanos(deadline.remainingNanos()));
      List<String> lines = ssh.linesSince(0);
      if (!ssh.succeeded()) {
        throw SshErrors.ofConfiguration(command.host(), lines);
      }
      return lines.stream()
          .map(line -> line.split(" ", 2))
          .filter(pair -> pair.length == 2)
          .collect(toMap(pair -> pair[0], pair -> pair[1], (first, _) -> first));
    }
  }

  private static IOException nodeClosed() {
    return new IOException("the node is closed");
  }

  private static void end(@Nullable Attempt attempt) {
    if (attempt != null) {
      attempt.thread().interrupt();
      Resources.closeQuietly(attempt.result().exceptionally(_ -> null).join());
    }
  }

  @Override
  public void close() {
    Attempt last;
    synchronized (this) {
      last = closed ? null : latest;
      closed = true;
    }
    // An interrupt must not cut off the last messages of the control channels.
    boolean interrupted = Thread.interrupted();
    end(last);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
