package io.weft.cli.setup;

import io.weft.ConfigException;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.ssh.SshLogin;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.TlsLink;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Finds out through the SSH login at which address a grid's own rendezvous answers. */
final class RendezvousProbe {
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  private final SshLogin login;
  private final Trust trust;

  RendezvousProbe(SshLogin login, Ticket ticket) {
    this.login = login;
    this.trust = new Trust(ticket);
  }

  /**
   * Tries all at once, and returns the first in the list that answers.
   *
   * @throws ConfigException if none does, and the host forbids forwarding
   */
  InetSocketAddress firstAnswering(List<InetSocketAddress> addresses) throws IOException {
    List<CompletableFuture<Optional<IOException>>> attempts =
        addresses.stream()
            .map(
                to ->
                    CompletableFuture.supplyAsync(
                        () -> failureAt(to), task -> Threads.startDaemon("weft-setup-probe", task)))
            .toList();
    List<IOException> failures = new ArrayList<>();
    for (int i = 0; i < addresses.size(); i++) {
      Optional<IOException> failure = attempts.get(i).join();
      if (failure.isEmpty()) {
        return addresses.get(i);
      }
      failures.add(failure.get());
    }
    throw failures.stream()
        .filter(ConfigException.class::isInstance)
        .findFirst()
        .orElseGet(
            () ->
                new IOException(
                    "the rendezvous does not answer through the login"
                        + failures.stream()
                            .findFirst()
                            .map(e -> ": " + Text.reason(e))
                            .orElse("")));
  }

  /** Returns nothing if none answers. */
  Optional<InetSocketAddress> find(List<InetSocketAddress> addresses) {
    try {
      return Optional.of(firstAnswering(addresses));
    } catch (IOException none) {
      return Optional.empty();
    }
  }

  private Optional<IOException> failureAt(InetSocketAddress address) {
    try {
      TlsLink.open(login.dial(address), trust.engineToRendezvous(), Deadline.after(TIMEOUT))
          .close();
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(e.getCause() instanceof ConfigException forbidden ? forbidden : e);
    }
  }
}
