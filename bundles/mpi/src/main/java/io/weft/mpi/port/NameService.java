package io.weft.mpi.port;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Member;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.MpiEngine;
import io.weft.mpi.job.Job;
import io.weft.mpi.job.JobAccess;
import io.weft.mpi.job.JobNode;
import io.weft.spi.Deadline;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * MPI's name service: the names that this rank has published, and the lookup of any name. Each
 * published name is a node of its own, whose node name holds the name's hash, so it disappears with
 * its publisher. Each owner has a separate name space.
 */
public final class NameService implements Closeable {
  private static final String SERVICE = "mpi-name";
  private static final int MAX_CHARS = 1024;
  private static final int MAX_PUBLISHED = 64;
  private static final int HASH_BYTES = 8;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final MpiEngine engine;
  private final Job job;
  private final Map<String, Publication> published = new ConcurrentHashMap<>();

  private record Publication(Node node, String port) {}

  /** Starts with none. */
  public NameService(MpiEngine engine) {
    this.engine = engine;
    this.job = engine.job();
  }

  /** Lets the jobs that this one works with find {@code port} under {@code service}. */
  public void publish(String service, String port) {
    check(service, ErrorClass.SERVICE);
    check(port, ErrorClass.PORT);
    engine.callBlocking(
        ErrorClass.SERVICE,
        "cannot publish \"" + service + "\"",
        () -> {
          if (published.size() >= MAX_PUBLISHED) {
            throw new IOException("a rank can publish at most " + MAX_PUBLISHED + " names");
          }
          String own = JobAccess.suffix(job.node().owner());
          Optional<String> other = find(service, name -> name.contains(own), _ -> {});
          if (other.isPresent()) {
            throw new IOException("it already stands for " + other.get());
          }
          Publication publication = new Publication(startNameNode(service, port), port);
          published.put(service, publication);
          return publication;
        });
  }

  private Node startNameNode(String service, String port) throws IOException {
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(answer);
    out.writeUTF(service);
    out.writeUTF(port);
    Map<String, String> variables = new HashMap<>(job.environment());
    variables.remove("WEFT_NAME");
    Node node = JobNode.joinAsOwner(variables, tag(service));
    try {
      Listener listener = job.access().listen(node, SERVICE);
      Threads.startAcceptor("weft-mpi-name", () -> serve(listener, answer.toByteArray()));
      return node;
    } catch (IOException e) {
      node.close();
      throw e;
    }
  }

  private static void serve(Listener listener, byte[] answer) {
    try {
      while (true) {
        Connection client = listener.accept();
        var _ = client.writeAsync(ByteBuffer.wrap(answer)).whenComplete((_, _) -> close(client));
      }
    } catch (IOException closed) {
      // The name was withdrawn.
    }
  }

  /** A client that does not get its answer reports that itself. */
  private static void close(Connection client) {
    client.close();
    var _ = client.delivered();
  }

  /** Withdraws a name that this rank published for that port. */
  public void unpublish(String service, String port) {
    Publication publication = published.get(check(service, ErrorClass.SERVICE));
    if (publication == null
        || !publication.port.equals(port)
        || !published.remove(service, publication)) {
      throw new Fault(
          ErrorClass.SERVICE,
          Text.printable("this rank has not published \"" + service + "\" for " + port));
    }
    engine.callBlocking(
        ErrorClass.SERVICE,
        "cannot withdraw \"" + service + "\"",
        () -> {
          publication.node.close();
          return publication;
        });
  }

  /**
   * Returns the port of a name. It waits for {@code timeout}, or else as {@code WEFT_WAIT} says.
   */
  public String lookup(String service, Optional<Duration> timeout) {
    check(service, ErrorClass.NAME);
    return engine.callBlocking(
        ErrorClass.NAME,
        "cannot look up \"" + service + "\"",
        () -> {
          Duration wait = new NodeBuilder(job.environment()).config().waitFor();
          Deadline deadline = Deadline.after(timeout.orElse(wait));
          Backoff backoff = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(1));
          while (true) {
            // The last round asks other owners too, so that both ends learn of --with.
            boolean last = deadline.expired();
            List<String> errors = new ArrayList<>();
            Optional<String> port =
                find(
                    service, name -> last || job.access().hasSuffix(job.node(), name), errors::add);
            if (port.isPresent()) {
              return port.get();
            }
            if (last) {
              throw new IOException(
                  "no job that this one works with has published it: "
                      + (errors.isEmpty()
                          ? "give both jobs a ticket, --with if their owners differ, and --wait if it comes later"
                          : errors.getFirst()));
            }
            backoff.pause(deadline);
          }
        });
  }

  /**
   * Asks the chosen nodes of a name, this owner's first. Another owner's cannot fail the search.
   */
  private Optional<String> find(String service, Predicate<String> chosen, Consumer<String> errors)
      throws IOException {
    String tag = tag(service);
    String own = JobAccess.suffix(job.node().owner());
    List<String> candidates =
        job.node().nodes().stream()
            .map(Member::name)
            .filter(name -> name.contains(tag) && chosen.test(name))
            .sorted(Comparator.comparing(name -> !name.contains(own)))
            .toList();
    for (String candidate : candidates) {
      try {
        Optional<String> port = ask(candidate, service);
        if (port.isPresent()) {
          return port;
        }
      } catch (ConnectFailedException e) {
        if (candidate.contains(own) && e.reason() != ConnectFailedException.Reason.REFUSED) {
          throw e;
        }
        errors.accept(Text.reason(e));
      }
    }
    return Optional.empty();
  }

  private Optional<String> ask(String publication, String service) throws IOException {
    ConnectOptions now = ConnectOptions.DEFAULTS.withWait(Duration.ZERO);
    try (Connection connection = job.access().connect(job.node(), publication, SERVICE, now)) {
      connection.setReadTimeout(TIMEOUT);
      DataInputStream in = new DataInputStream(connection.inputStream());
      return in.readUTF().equals(service) ? Optional.of(in.readUTF()) : Optional.empty();
    } catch (IOException e) {
      boolean notYet =
          e instanceof ConnectFailedException failed
              && failed.reason() == ConnectFailedException.Reason.NO_SUCH_SERVICE;
      if (notYet
          || job.node().nodes().stream().noneMatch(member -> member.name().equals(publication))) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private static String tag(String service) {
    return "name-" + JobAccess.hash(service, HASH_BYTES);
  }

  private static String check(@Nullable String text, ErrorClass error) {
    if (text == null || text.isEmpty() || text.length() > MAX_CHARS) {
      throw new Fault(
          error,
          "a name has 1 to %s characters, not %s"
              .formatted(MAX_CHARS, text == null ? null : text.length()));
    }
    return text;
  }

  @Override
  public void close() {
    published.values().forEach(publication -> Resources.closeQuietly(publication.node));
    published.clear();
  }
}
