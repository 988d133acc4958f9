package io.weft.cli.vnet;

import io.weft.Connection;
import io.weft.cli.vnet.VirtualNetwork.Part;
import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Which nodes are parts of this node's job: those that the launcher has listed, and those of this
 * node's owner that state the same job. Thread-safe.
 */
final class JobParts {
  /** The parts get the list at about the same time. */
  private static final Duration LIST_WAIT = Duration.ofSeconds(5);

  private final String ownOwner;
  private final Optional<String> job;
  private final CompletableFuture<Boolean> listed = new CompletableFuture<>();
  private volatile Set<Part> parts = Set.of();

  JobParts(String ownOwner, Optional<String> job) {
    this.ownOwner = ownOwner;
    this.job = job;
  }

  /** Returns the job's name, or "" if there is none. */
  String job() {
    return job.orElse("");
  }

  void set(Collection<Part> list) {
    parts = Set.copyOf(list);
    listed.complete(true);
  }

  Stream<String> names() {
    return parts.stream().map(Part::name);
  }

  boolean isListed(String name, String owner) {
    return parts.contains(new Part(name, owner));
  }

  /** Returns whether a node of that owner would be a part if it stated this job. */
  boolean mayJoin(String owner) {
    return job.isPresent() && owner.equals(ownOwner);
  }

  /** Returns whether a caller is a part. If that depends on the list, it waits for the list. */
  boolean awaitMembership(Connection caller, String statedJob) {
    if (job.isPresent() && job().equals(statedJob)) {
      if (mayJoin(caller.peerOwner())) {
        return true;
      }
      Waits.isDoneBy(listed, Deadline.after(LIST_WAIT));
    }
    return isListed(caller.peer(), caller.peerOwner());
  }
}
