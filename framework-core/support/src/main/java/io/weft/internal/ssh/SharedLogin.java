package io.weft.internal.ssh;

import io.weft.LoginRefusedException;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * One attempt to get a master connection: the one that another process has opened, or else a new
 * one. Processes take turns under a file lock, and those that waited share the outcome.
 */
final class SharedLogin {
  private static final Log LOG = Log.named("io.weft");

  /** As long as sshd waits by default. */
  private static final Duration LOGIN_TIMEOUT = Duration.ofMinutes(2);

  private static final Duration MAX_PAUSE = Duration.ofMinutes(1);
  private static final Duration REFUSALS_REMEMBERED = Duration.ofHours(1);
  private static final Duration LOCK_POLL = Duration.ofMillis(25);
  private static final Duration LOCK_NOTICE_DELAY = Duration.ofSeconds(3);

  /**
   * Output is shown to the user only if ssh still runs this much later. Otherwise it is an error.
   */
  private static final Duration NOTICE_DELAY = Duration.ofMillis(300);

  /** A server with too many pending logins drops new connections at random. */
  private static final int TRIES_WHEN_DROPPED = 3;

  private final Instant started = Instant.now();
  private final SshCommand command;
  private final LoginFolder folder;
  private final SshConfiguration configuration;
  private final LoginFiles files;

  SharedLogin(SshCommand command) throws IOException, InterruptedException {
    this.command = command;
    this.folder = LoginFolder.open();
    this.configuration = readConfiguration(command, folder.newPath());
    this.files = new LoginFiles(folder, configuration);
  }

  private static SshConfiguration readConfiguration(SshCommand command, Path scratch)
      throws IOException, InterruptedException {
    try (SshProcess ssh = new SshProcess(command.printConfiguration(), false, scratch)) {
      ssh.awaitExit(LOGIN_TIMEOUT);
      List<String> lines = ssh.output().messages();
      if (!ssh.succeeded()) {
        throw SshErrors.ofConfiguration(command.host(), lines);
      }
      return SshConfiguration.parse(lines);
    } finally {
      Files.deleteIfExists(scratch);
    }
  }

  /** Returns the master at the user's own {@code ControlPath}, if one is open. */
  Optional<ControlMaster> usersMaster() {
    return configuration
        .find("controlpath")
        .flatMap(path -> ControlMaster.ofUser(command, configuration, folder, Path.of(path)));
  }

  /**
   * Returns Weft's master, and logs in if there is none.
   *
   * @param refusalsSince a login that was refused after this, and after the start of this process,
   *     is not repeated. An earlier refusal only delays the attempt.
   */
  ControlMaster master(Instant refusalsSince) throws IOException, InterruptedException {
    try (Closeable _ = lock()) {
      int refusals = 0;
      switch (files.read().orElse(null)) {
        case LoginRecord.Opened opened -> {
          Optional<ControlMaster> master = attach(opened);
          if (master.isPresent()) {
            return master.get();
          }
          Files.deleteIfExists(folder.path().resolve(opened.socket()));
        }
        case LoginRecord.Failed failed -> refusals = awaitTurnAfter(failed, refusalsSince);
        case null -> {}
      }
      return logIn(refusals);
    }
  }

  private Closeable lock() throws IOException {
    Deadline deadline = Deadline.after(LOGIN_TIMEOUT.plus(MAX_PAUSE).plusSeconds(10));
    Deadline notice = Deadline.after(LOCK_NOTICE_DELAY);
    while (!deadline.expired()) {
      Optional<Closeable> lock = files.tryLock();
      if (lock.isPresent()) {
        return lock.get();
      }
      if (notice.expired()) {
        LOG.info("waiting for another Weft process to log in to " + command.host());
        notice = Deadline.NONE;
      }
      Threads.sleep(LOCK_POLL);
    }
    throw new SocketTimeoutException(
        "another Weft process has not finished the SSH login to %s: it may be stopped in the background, at a prompt"
            .formatted(command.host()));
  }

  private Optional<ControlMaster> attach(LoginRecord.Opened opened) {
    return ControlMaster.ofWeft(command, configuration, folder, opened, files.log());
  }

  /** Throws a failure that also applies to this attempt, or returns the refusals in a row. */
  private int awaitTurnAfter(LoginRecord.Failed failed, Instant refusalsSince) throws IOException {
    if (failed.refusals() == 0) {
      if (failed.time().isAfter(started) && !failed.time().isAfter(Instant.now())) {
        throw new ConnectException(failed.message());
      }
      return 0;
    }
    Instant launch = Instant.ofEpochMilli(ManagementFactory.getRuntimeMXBean().getStartTime());
    Duration age = Duration.between(failed.time(), Instant.now());
    if (age.isNegative()) {
      age = Duration.ZERO; // The clock was set back.
    } else if (failed.time().isAfter(refusalsSince) && failed.time().isAfter(launch)) {
      throw new LoginRefusedException(failed.message());
    }
    Duration pause = pauseAfter(failed.refusals()).minus(age);
    if (pause.toSeconds() > 0) {
      LOG.info(
          "the last %s SSH logins to %s were refused, so the next one waits %s s"
              .formatted(failed.refusals(), command.host(), pause.toSeconds()));
    }
    Threads.sleep(pause);
    return age.compareTo(REFUSALS_REMEMBERED) < 0 ? failed.refusals() : 0;
  }

  static Duration pauseAfter(int refusals) {
    long seconds = 1L << Math.clamp(refusals - 1, 0, 16);
    return Duration.ofSeconds(Math.min(seconds, MAX_PAUSE.toSeconds()));
  }

  private ControlMaster logIn(int refusals) throws IOException, InterruptedException {
    LoginRecord.Opened opened;
    try {
      opened = startMaster();
    } catch (IOException e) {
      int count = e instanceof LoginRefusedException ? refusals + 1 : 0;
      if (!Thread.currentThread().isInterrupted()) {
        files.write(new LoginRecord.Failed(Instant.now(), count, Text.reason(e)));
      }
      throw e;
    }
    files.write(opened);
    return attach(opened)
        .orElseThrow(
            () -> new ConnectException("the SSH login to " + command.host() + " ended at once"));
  }

  private LoginRecord.Opened startMaster() throws IOException, InterruptedException {
    Deadline deadline = Deadline.after(LOGIN_TIMEOUT);
    Backoff backoff = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(2));
    // A master removes its socket when it ends, so a later one cannot have the same path.
    Path socket = folder.newPath();
    List<String> line = command.master(socket, configuration);
    for (int tries = 1; ; tries++) {
      try (SshProcess ssh = new SshProcess(line, configuration.hasProxy(), files.log())) {
        awaitLogin(ssh, deadline);
        SshOutput output = ssh.output();
        if (ssh.succeeded()) {
          return new LoginRecord.Opened(
              String.valueOf(socket.getFileName()), output.firstHop().flatMap(LoginRoute::to));
        }
        if (tries == TRIES_WHEN_DROPPED || !SshErrors.wasDropped(output)) {
          throw SshErrors.ofLogin(command.host(), configuration.find("proxyjump"), output);
        }
      }
      backoff.pause(deadline);
    }
  }

  /** Waits for ssh to detach or fail. Until then it may print instructions for the user. */
  private void awaitLogin(SshProcess ssh, Deadline deadline)
      throws IOException, InterruptedException {
    List<String> earlier = List.of();
    int shown = 0;
    while (!ssh.awaitExit(NOTICE_DELAY)) {
      if (deadline.expired()) {
        throw new SocketTimeoutException(
            "the SSH login to %s was not done in %s s: check that \"ssh %1$s\" works"
                .formatted(command.host(), LOGIN_TIMEOUT.toSeconds()));
      }
      shown = show(earlier, shown);
      earlier = ssh.output().messages();
    }
    if (ssh.succeeded()) {
      show(ssh.output().messages(), shown);
    }
  }

  private static int show(List<String> lines, int shown) {
    lines.stream().skip(shown).forEach(line -> LOG.info("ssh: " + Text.printable(line)));
    return lines.size();
  }
}
