package io.weft.cli.job;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.NodeName;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.mpi.job.CoordinatorConnection;
import io.weft.mpi.job.JobFailure;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * The launcher's connections to the other parts of its job. The loss of one that offers a host
 * fails the job.
 */
final class JobRoster {
  private static final Duration HELLO_TIMEOUT = Duration.ofSeconds(30);

  /** How long the last message may take to reach a part. */
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);

  private static final int REFUSED = 2;

  /** A host that has joined, and what its part said of it. */
  record Entry(JobHost host, PartMessage.Hello hello) {
    @Override
    public String toString() {
      return "%s (%s)".formatted(host.node(), hello.hostName());
    }
  }

  /** A part other than the launcher. */
  private static final class Part {
    final Entry entry;
    final CoordinatorConnection<PartMessage> connection;
    final boolean idle;
    volatile CompletableFuture<String> reply = new CompletableFuture<>();

    Part(Entry entry, CoordinatorConnection<PartMessage> connection, boolean idle) {
      this.entry = entry;
      this.connection = connection;
      this.idle = idle;
    }
  }

  private final String job;
  private final int size;
  private final Entry launcher;
  private final CompletableFuture<Void> complete = new CompletableFuture<>();
  private final CompletableFuture<JobFailure> failure = new CompletableFuture<>();

  // Guarded by this.
  private final List<Entry> entries = new ArrayList<>();
  private final List<Part> parts = new ArrayList<>();
  private Optional<PartMessage.End> end = Optional.empty();
  private CompletableFuture<?> endDelivered = CompletableFuture.completedFuture(true);
  private Optional<Listener> listener = Optional.empty();

  JobRoster(String job, int size, Entry launcher) {
    this.job = job;
    this.size = size;
    this.launcher = launcher;
    add(launcher);
  }

  /** Completes when all hosts have joined. */
  CompletableFuture<Void> complete() {
    return complete;
  }

  CompletableFuture<JobFailure> failure() {
    return failure;
  }

  /** Returns the hosts in the order for ranks: the launcher's, its site, and the other sites. */
  synchronized List<Entry> entries() {
    String site = launcher.host().node().site();
    return entries.stream()
        .sorted(
            Comparator.<Entry, Boolean>comparing(entry -> !entry.equals(launcher))
                .thenComparing(entry -> !entry.host().node().site().equals(site))
                .thenComparing(entry -> entry.host().node().site())
                .thenComparing(entry -> entry.host().node()))
        .toList();
  }

  /** Admits parts in the background, until the job ends. */
  synchronized void accept(Listener from) {
    listener = Optional.of(from);
    // The other hosts end their processes while this one ends its own.
    var _ = failure.thenCompose(cause -> end(new PartMessage.End(cause.status(), cause.message())));
    Threads.startAcceptor(
        "weft-job-accept",
        () -> {
          try {
            while (true) {
              Connection connection = from.accept();
              Threads.startVirtual("weft-job-part", () -> serve(connection));
            }
          } catch (IOException closed) {
            // The job has ended.
          }
        });
  }

  /** Fails the job, unless all hosts have joined. */
  synchronized void timeOut(Duration waited) {
    if (!complete.isDone()) {
      failure.complete(
          new JobFailure(
              1,
              "only %s of the %s hosts of job %s came within %s s: %s"
                  .formatted(
                      entries.size(),
                      size,
                      job,
                      waited.toSeconds(),
                      entries.stream().map(Entry::toString).collect(Collectors.joining(", ")))));
    }
  }

  /** Sends messages, of which the last is a request, and completes with the parts' problems. */
  synchronized CompletableFuture<List<String>> ask(List<? extends PartMessage> messages) {
    byte[] frames = PartMessage.CODEC.frames(messages);
    List<CompletableFuture<String>> replies = new ArrayList<>();
    for (Part part : parts) {
      if (!part.idle) {
        part.reply = new CompletableFuture<>();
        replies.add(part.reply);
        part.connection.send(frames);
      }
    }
    return CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            _ -> replies.stream().map(CompletableFuture::join).filter(p -> !p.isEmpty()).toList());
  }

  /** Tells every part how the job has ended, unless that is done. Completes when they know. */
  synchronized CompletableFuture<?> end(PartMessage.End message) {
    if (end.isPresent()) {
      return endDelivered;
    }
    end = Optional.of(message);
    // A part that is started again at once must find only the next job.
    listener.ifPresent(Listener::close);
    List<CompletableFuture<?>> delivered = new ArrayList<>();
    for (Part part : parts) {
      part.connection.send(message);
      delivered.add(part.connection.close());
    }
    CompletableFuture<Boolean> all =
        CompletableFuture.allOf(delivered.toArray(CompletableFuture<?>[]::new))
            .handle((_, _) -> true);
    // A job that has succeeded must do so everywhere, even across an outage.
    endDelivered =
        message.status() == 0
            ? all
            : all.completeOnTimeout(false, FLUSH_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
    return endDelivered;
  }

  private void serve(Connection accepted) {
    CoordinatorConnection<PartMessage> connection =
        new CoordinatorConnection<>(accepted, PartMessage.CODEC);
    Part part;
    try {
      if (!(connection.read(HELLO_TIMEOUT) instanceof PartMessage.Hello hello)) {
        throw new ProtocolException("expected a hello message");
      }
      JobHost host =
          new JobHost(NodeName.parse(accepted.peer()), accepted.peerOwner(), hello.slots());
      part = admit(new Entry(host, hello), connection);
    } catch (IOException e) {
      // A part that does not fit is no reason to give up on those that do.
      connection.send(new PartMessage.End(REFUSED, Text.reason(e)));
      var _ = connection.close();
      return;
    }
    try {
      while (true) {
        switch (connection.read(Duration.ZERO)) {
          case PartMessage.TimedOut(Duration waited) -> timeOut(waited);
          case PartMessage.Reply(String problem) ->
              part.reply.complete(problem.isEmpty() ? "" : part.entry + ": " + problem);
          case PartMessage other ->
              throw new ProtocolException("it sent " + other.getClass().getSimpleName());
        }
      }
    } catch (IOException e) {
      if (part.idle) {
        remove(part);
      } else {
        failure.complete(
            new JobFailure(1, "%s left job %s: %s".formatted(part.entry, job, Text.reason(e))));
      }
    }
  }

  private synchronized Part admit(Entry entry, CoordinatorConnection<PartMessage> connection)
      throws ProtocolException {
    Optional<Entry> sameHost =
        entries.stream()
            .filter(other -> other.hello().hostId().equals(entry.hello().hostId()))
            .findFirst();
    if ((sameHost.isEmpty() && complete.isDone()) || parts.size() >= 2 * JobHost.MAX_HOSTS) {
      Terminal.error("%s is refused, since job %s has all its hosts".formatted(entry, job));
      throw new ProtocolException(
          "job %s of %s already has its %s hosts: give another job another name"
              .formatted(job, launcher.host().node(), size));
    }
    for (Entry other : entries) {
      if (other.host().label().equals(entry.host().label())) {
        throw new ProtocolException(
            "%s and %s would both have the host name %s: give one another --name"
                .formatted(other.host().node(), entry.host().node(), entry.host().label()));
      }
    }
    Part part = new Part(entry, connection, sameHost.isPresent());
    parts.add(part);
    connection.send(new PartMessage.Welcome(launcher.host().node(), part.idle));
    end.ifPresent(connection::send);
    if (sameHost.isPresent()) {
      Terminal.error(
          "%s is on the host of %s, which counts once"
              .formatted(entry, sameHost.get().host().node()));
    } else {
      Terminal.error(
          "%s of owner %s joined job %s with %s slots: %s of %s hosts"
              .formatted(
                  entry,
                  entry.host().owner(),
                  job,
                  entry.host().slots(),
                  entries.size() + 1,
                  size));
      add(entry);
    }
    return part;
  }

  private synchronized void remove(Part part) {
    parts.remove(part);
    part.connection.abort();
  }

  private synchronized void add(Entry entry) {
    entries.add(entry);
    if (entries.size() == size) {
      complete.complete(null);
    }
  }
}
