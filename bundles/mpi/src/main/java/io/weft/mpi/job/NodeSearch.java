package io.weft.mpi.job;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Member;
import io.weft.Node;
import io.weft.internal.limit.Backoff;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the node that coordinates a job, of which the others know neither site nor ticket. */
public final class NodeSearch {
  private final Node node;
  private final JobAccess access;
  private final String service;
  private final Function<List<Member>, List<String>> candidates;
  private final Backoff backoff = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(1));
  private @Nullable IOException lastError;

  /**
   * Prepares a search for a node that offers {@code service}.
   *
   * @param candidates picks the names to try, in order, from the grid's nodes
   */
  public NodeSearch(
      Node node,
      JobAccess access,
      String service,
      Function<List<Member>, List<String>> candidates) {
    this.node = node;
    this.access = access;
    this.service = service;
    this.candidates = candidates;
  }

  /** Looks at least once, and until a candidate answers or the deadline passes. */
  public Optional<Connection> find(Deadline deadline) throws IOException {
    while (true) {
      Optional<Connection> found = tryConnect();
      if (found.isPresent() || deadline.expired()) {
        return found;
      }
      backoff.pause(deadline);
    }
  }

  /** Returns what stood in the way of the last round, unless it only found nothing. */
  public Optional<IOException> lastError() {
    return Optional.ofNullable(lastError);
  }

  private Optional<Connection> tryConnect() {
    lastError = null;
    List<String> names;
    try {
      names = candidates.apply(node.nodes());
    } catch (IOException e) {
      lastError = e;
      return Optional.empty();
    }
    for (String name : names) {
      try {
        return Optional.of(
            access.connect(node, name, service, ConnectOptions.DEFAULTS.withWait(Duration.ZERO)));
      } catch (ConnectFailedException e) {
        switch (e.reason()) {
          case NO_SUCH_NODE, NO_SUCH_SERVICE -> {}
          case REFUSED, NO_PATH -> lastError = e;
        }
      } catch (IOException e) {
        lastError = e;
      }
    }
    return Optional.empty();
  }
}
