package io.weft.mpi.port;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Member;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Engine;
import io.weft.mpi.job.Membership;
import io.weft.spi.Deadline;
import io.weft.support.Backoff;
import io.weft.support.Resources;
import io.weft.support.Text;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The names that a rank has published, and the search for anybody's. A name is a node of its own,
 * called after the name's hash. So the whole grid sees it, and it goes when its publisher does.
 */
public final class Names implements Closeable {
  private static final String SERVICE = "mpi-name";
  private static final int MAX_CHARS = 1024;
  private static final int MAX_PUBLISHED = 64;
  private static final int HASH_BYTES = 8;
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Engine engine;
  private final Map<String, Signpost> published = new ConcurrentHashMap<>();

  private record Signpost(Node node, String port) {}

  /** Starts with none. */
  public Names(Engine engine) {
    this.engine = engine;
  }

  /** Lets every job of the grid find {@code port} under {@code service}. */
  public void publish(String service, String port) {
    check(service, ErrorClass.SERVICE);
    check(port, ErrorClass.PORT);
    Errand.run(
        engine,
        ErrorClass.SERVICE,
        "cannot publish \"" + service + "\"",
        () -> {
          if (published.size() >= MAX_PUBLISHED) {
            throw new IOException("a rank can publish at most " + MAX_PUBLISHED + " names");
          }
          Optional<String> other = find(service);
          if (other.isPresent()) {
            throw new IOException("it already stands for " + other.get());
          }
          Signpost signpost = new Signpost(erect(service, port), port);
          published.put(service, signpost);
          return signpost;
        });
  }

  private Node erect(String service, String port) throws IOException {
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(answer);
    out.writeUTF(service);
    out.writeUTF(port);
    Map<String, String> variables = new HashMap<>(engine.job().environment());
    variables.remove("WEFT_NAME");
    Node node = Membership.joinAs(variables, tag(service));
    try {
      Listener listener = node.listen(SERVICE);
      Thread.ofVirtual().name("weft-mpi-name").start(() -> serve(listener, answer.toByteArray()));
      return node;
    } catch (IOException e) {
      node.close();
      throw e;
    }
  }

  private static void serve(Listener listener, byte[] answer) {
    try {
      while (true) {
        Connection asker = listener.accept();
        var _ = asker.writeAsync(ByteBuffer.wrap(answer)).whenComplete((_, _) -> asker.close());
      }
    } catch (IOException closed) {
      // The name was withdrawn.
    }
  }

  /** Withdraws a name that this rank published for that port. */
  public void unpublish(String service, String port) {
    Signpost signpost = published.get(check(service, ErrorClass.SERVICE));
    if (signpost == null || !signpost.port.equals(port) || !published.remove(service, signpost)) {
      throw new Fault(
          ErrorClass.SERVICE,
          Text.printable("this rank has not published \"" + service + "\" for " + port));
    }
    Errand.run(
        engine,
        ErrorClass.SERVICE,
        "cannot withdraw \"" + service + "\"",
        () -> {
          signpost.node.close();
          return signpost;
        });
  }

  /**
   * Returns the port of a name. It waits for {@code timeout}, or else as {@code WEFT_WAIT} says.
   */
  public String lookup(String service, Optional<Duration> timeout) {
    check(service, ErrorClass.NAME);
    return Errand.run(
        engine,
        ErrorClass.NAME,
        "cannot look up \"" + service + "\"",
        () -> {
          Duration wait = new NodeBuilder(engine.job().environment()).config().waitFor();
          Deadline deadline = Deadline.after(timeout.orElse(wait));
          Backoff backoff = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(1));
          while (true) {
            Optional<String> port = find(service);
            if (port.isPresent()) {
              return port.get();
            }
            if (deadline.expired()) {
              throw new IOException(
                  "no job of this grid has published it: give both jobs a ticket, and --wait if it comes later");
            }
            backoff.pause(deadline);
          }
        });
  }

  private Optional<String> find(String service) throws IOException {
    String tag = tag(service);
    for (Member member : engine.job().node().nodes()) {
      Optional<String> port =
          member.name().contains(tag) ? ask(member.name(), service) : Optional.empty();
      if (port.isPresent()) {
        return port;
      }
    }
    return Optional.empty();
  }

  private Optional<String> ask(String signpost, String service) throws IOException {
    ConnectOptions now = ConnectOptions.DEFAULTS.withWait(Duration.ZERO);
    try (Connection connection = engine.job().node().connect(signpost, SERVICE, now)) {
      connection.setReadTimeout(PATIENCE);
      DataInputStream in = new DataInputStream(connection.inputStream());
      return in.readUTF().equals(service) ? Optional.of(in.readUTF()) : Optional.empty();
    } catch (IOException e) {
      boolean notYet =
          e instanceof ConnectFailedException failed
              && failed.reason() == ConnectFailedException.Reason.NO_SUCH_SERVICE;
      if (notYet
          || engine.job().node().nodes().stream()
              .noneMatch(member -> member.name().equals(signpost))) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private static String tag(String service) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(service.getBytes(UTF_8));
      return "name-" + HexFormat.of().formatHex(hash, 0, HASH_BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  private static String check(@Nullable String text, ErrorClass error) {
    if (text == null || text.isEmpty() || text.length() > MAX_CHARS) {
      throw new Fault(
          error,
          "a name has 1 to %d characters, not %s"
              .formatted(MAX_CHARS, text == null ? null : text.length()));
    }
    return text;
  }

  @Override
  public void close() {
    published.values().forEach(signpost -> Resources.closeQuietly(signpost.node));
    published.clear();
  }
}
