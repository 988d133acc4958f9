package io.weft.component.ssh;

import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A master connection that this node starts and stops. */
final class ManagedMaster extends ControlMaster {
  private static final Log LOG = Log.named("io.weft");
  private static final Duration POLL = Duration.ofMillis(10);

  /**
   * Output is shown to the user only if ssh still runs this much later. Otherwise it is an error.
   */
  private static final Duration NOTICE_DELAY = Duration.ofMillis(300);

  /** Enough for the last small messages to leave, since they need no answer. */
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

  private final SshProcess ssh;

  private ManagedMaster(String host, SshProcess ssh) {
    super(host, ssh.folder.socket());
    this.ssh = ssh;
  }

  static ManagedMaster logIn(
      SshCommand command, Map<String, String> configuration, Deadline deadline)
      throws IOException, InterruptedException {
    SshProcess ssh = SshProcess.start(folder -> command.master(folder.socket(), configuration));
    try {
      if (awaitControlSocket(ssh, deadline)) {
        return new ManagedMaster(command.host(), ssh);
      }
      if (ssh.alive()) {
        throw new SocketTimeoutException(
            "the SSH login to %s was not done in %d s: check that \"ssh %1$s\" works"
                .formatted(command.host(), LOGIN_TIMEOUT.toSeconds()));
      }
      throw SshErrors.ofLogin(command.host(), configuration.get("proxyjump"), ssh.linesSince(0));
    } catch (IOException | InterruptedException e) {
      ssh.close();
      throw e;
    }
  }

  /** The socket appears after the login. Until then ssh may print instructions for the user. */
  private static boolean awaitControlSocket(SshProcess ssh, Deadline deadline)
      throws IOException, InterruptedException {
    List<String> earlierLines = List.of();
    int shown = 0;
    Deadline nextNotice = Deadline.after(NOTICE_DELAY);
    while (!Files.exists(ssh.folder.socket())) {
      if (ssh.awaitExit(POLL) || deadline.expired()) {
        return false;
      }
      if (nextNotice.expired()) {
        shown = show(earlierLines, shown);
        earlierLines = ssh.linesSince(0);
        nextNotice = Deadline.after(NOTICE_DELAY);
      }
    }
    show(ssh.linesSince(0), shown);
    return true;
  }

  private static int show(List<String> lines, int shown) {
    lines.stream().skip(shown).forEach(line -> LOG.info("ssh: " + Text.printable(line)));
    return lines.size();
  }

  @Override
  boolean alive() {
    return ssh.alive() && Files.exists(control);
  }

  @Override
  FailureLookup watch(String destination) throws IOException {
    long mark = ssh.mark();
    return () -> SshErrors.ofConnection(host, destination, ssh.linesSince(mark));
  }

  /** The server drops what it still holds when the login ends, so links get time to end first. */
  @Override
  public void close() {
    try {
      try (ControlSocket socket = new ControlSocket(control, Deadline.after(CLOSE_TIMEOUT))) {
        socket.stopListening();
      }
      ssh.awaitExitUninterruptibly(CLOSE_TIMEOUT);
    } catch (IOException alreadyLost) {
      // The master has exited already.
    } finally {
      ssh.close();
    }
  }
}
