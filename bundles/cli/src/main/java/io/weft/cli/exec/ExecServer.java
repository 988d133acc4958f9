package io.weft.cli.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.cli.shell.PosixSignal;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import io.weft.internal.log.Log;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the commands of {@code weft exec} in the user's shell. It serves in the background. */
public final class ExecServer implements Closeable {
  /** The service that callers connect to. */
  public static final String SERVICE = Access.Exec.SERVICE;

  /** The service of their bulk streams. */
  public static final String BULK_SERVICE = Access.Exec.BULK_SERVICE;

  /** The option that names further owners. */
  public static final String OPTION = "--exec-from";

  private static final Log LOG = Log.sanitizing("io.weft.cli");

  /** For one ticket. All others together get a third as many. */
  private static final int MAX_SESSIONS = 384;

  private static final int MAX_LOGGED_CHARS = 1000;
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(60);
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final Node node;
  private final Access.Exec access;
  private final ChildEnvironment environment;
  private final Path folder;
  private final Optional<AuditLog> audit;
  private final FairShare share;

  /** Connections that have not yet said what they are for, or are being refused. */
  private final FairShare undecidedShare = new FairShare(4L * MAX_SESSIONS, MAX_SESSIONS);

  // Guarded by this.
  private final List<Listener> listeners = new ArrayList<>();
  private final Set<Connection> undecided = new HashSet<>();
  private final Map<Long, ExecSession> sessions = new HashMap<>();
  private long lastSession;
  private boolean closed;

  ExecServer(
      Node node,
      Access.Exec access,
      ChildEnvironment environment,
      Optional<Path> folder,
      Optional<AuditLog> audit,
      int maxSessions) {
    this.node = node;
    this.access = access;
    this.folder = folder.orElseGet(() -> home(environment)).toAbsolutePath();
    // With this node's name, a weft command would displace it. The terminal is not the command's.
    this.environment = environment.without("WEFT_NAME", "TERM").with("PWD", this.folder.toString());
    this.audit = audit;
    this.share = new FairShare(maxSessions, Math.ceilDiv(maxSessions, 3));
  }

  /**
   * Starts to serve.
   *
   * @param environment that of the commands, whose {@code SHELL} runs them
   * @param folder their working folder, or else the home folder
   * @throws ConfigException if the site's policy forbids it
   */
  public static ExecServer start(
      Node node,
      Access.Exec access,
      ChildEnvironment environment,
      Optional<Path> folder,
      Optional<AuditLog> audit)
      throws IOException {
    return new ExecServer(node, access, environment, folder, audit, MAX_SESSIONS).listen();
  }

  /**
   * Returns the access for a value of {@link #OPTION}, which may be empty.
   *
   * @throws IllegalArgumentException if it has a pattern
   */
  public static Access.Exec access(String owners) {
    return new Access.Exec(Access.Owners.parse(owners, OPTION), Optional.empty());
  }

  synchronized ExecServer listen() throws IOException {
    try {
      listeners.add(node.listen(SERVICE, access));
      listeners.add(node.listen(BULK_SERVICE, access));
    } catch (IOException e) {
      listeners.forEach(Listener::close);
      throw e;
    }
    listeners.forEach(
        listener -> Threads.startAcceptor("weft-exec-accept", () -> accept(listener)));
    return this;
  }

  /** Returns a line that says who gains a shell. */
  public String description() {
    List<String> others = access.owners().others();
    String who =
        access
            .onlyNode()
            .orElseGet(
                () ->
                    "the nodes of "
                        + (others.isEmpty() ? "the owner " : "the owners ")
                        + Stream.concat(Stream.of(node.owner()), others.stream())
                            .distinct()
                            .collect(Collectors.joining(", ")));
    return "exec gives " + who + " a shell as " + user() + " on " + node.name();
  }

  /** Drops the callers, hangs up their commands, and kills what is left after 2 seconds. */
  @Override
  public void close() {
    List<ExecSession> open;
    synchronized (this) {
      closed = true;
      listeners.forEach(Listener::close);
      undecided.forEach(Connection::abort);
      open = List.copyOf(sessions.values());
    }
    if (!open.isEmpty()) {
      open.forEach(ExecSession::stop);
      ChildProcess.terminateAll(
          open.stream().map(ExecSession::child).toList(), PosixSignal.HUP, GRACE);
    }
  }

  private void accept(Listener listener) {
    try {
      while (true) {
        Connection connection = listener.accept();
        // Starting a process is a blocking foreign call, which would hold a carrier thread.
        if (!admit(connection) || !Threads.tryStartDaemon("weft-exec", () -> serve(connection))) {
          decided(connection);
          connection.abort();
        }
      }
    } catch (IOException e) {
      LOG.debug("no longer serving " + listener.service(), e);
    }
  }

  private synchronized boolean admit(Connection connection) {
    return !closed
        && undecidedShare.tryTake(connection.peerTicket(), 1)
        && undecided.add(connection);
  }

  private synchronized void decided(Connection connection) {
    if (undecided.remove(connection)) {
      undecidedShare.release(connection.peerTicket(), 1);
    }
  }

  private void serve(Connection connection) {
    boolean attached = false;
    try {
      connection.setReadTimeout(REQUEST_TIMEOUT);
      ExecMessage first = ExecMessage.read(connection);
      connection.setReadTimeout(Duration.ZERO);
      boolean bulk = connection.service().equals(BULK_SERVICE);
      if (first.kind() != (bulk ? ExecMessage.Kind.ATTACH : ExecMessage.Kind.START)) {
        throw first.unexpected();
      }
      if (bulk) {
        attached = attach(connection, first.number(Long.MAX_VALUE));
      } else {
        runCommand(connection, first);
      }
    } catch (IOException e) {
      LOG.debug("lost " + connection.peer(), e);
    } finally {
      decided(connection);
      if (!attached) {
        connection.abort();
      }
    }
  }

  private boolean attach(Connection bulk, long number) {
    ExecSession session;
    synchronized (this) {
      session = sessions.get(number);
    }
    return session != null && session.hasCallerOf(bulk) && session.attach(bulk);
  }

  private void runCommand(Connection connection, ExecMessage start) throws IOException {
    long startNanos = System.nanoTime();
    long number;
    ExecSession session;
    try {
      ExecRequest request = ExecRequest.decode(start.payload());
      synchronized (this) { // So that close() finds every command that has started.
        number = ++lastSession;
        session = startSession(connection, request, number);
        sessions.put(number, session);
        decided(connection);
      }
    } catch (IOException e) {
      refuse(connection, Text.reason(e));
      return;
    }
    try {
      ExecMessage.of(ExecMessage.Kind.START, 0, number).offer(connection);
      session.run();
    } finally {
      synchronized (this) {
        sessions.remove(number);
      }
      share.release(connection.peerTicket(), 1);
      Json details =
          describe(connection)
              .put("session", number)
              .put("status", session.child().status().exceptionally(_ -> null).getNow(null))
              .put("seconds", (System.nanoTime() - startNanos) / 1e9);
      audit.ifPresent(log -> log.write("exit", details));
    }
  }

  private ExecSession startSession(Connection connection, ExecRequest request, long number)
      throws IOException {
    if (closed) {
      throw new IOException("it is stopping");
    }
    if (!request.user().isEmpty() && !request.user().equals(user())) {
      throw new IOException("it runs commands as " + user() + ", not as " + request.user());
    }
    String ticket = connection.peerTicket();
    if (!share.tryTake(ticket, 1)) {
      throw new IOException(
          "it already runs "
              + share.held(ticket)
              + " commands for ticket "
              + ticket
              + ", which is that ticket's share");
    }
    try {
      Json details =
          describe(connection)
              .put("session", number)
              .put("command", new String(request.command(), UTF_8))
              .put("terminal", request.window() != null);
      audit.ifPresent(log -> log.write("exec", details));
      logStart(connection, request);
      return new ExecSession(connection, request, spawner(request, connection.peer()));
    } catch (IOException e) {
      share.release(ticket, 1);
      throw e;
    }
  }

  /** The audit log has the details, and the commands of a job's launcher are the job itself. */
  private void logStart(Connection connection, ExecRequest request) {
    String command = new String(request.command(), UTF_8);
    String shown =
        command.length() > MAX_LOGGED_CHARS
            ? command.substring(0, MAX_LOGGED_CHARS) + "..."
            : command;
    LOG.log(
        audit.isPresent() || access.onlyNode().isPresent() ? Level.DEBUG : Level.INFO,
        "exec by %s, owner %s: %s"
            .formatted(
                connection.peer(),
                connection.peerOwner(),
                shown.isEmpty() ? "a login shell" : shown),
        null);
  }

  private Spawner spawner(ExecRequest request, String caller) {
    String shell = environment.get("SHELL").orElse("/bin/sh");
    boolean login = request.command().length == 0;
    List<byte[]> words = new ArrayList<>(Spawner.encode(List.of(shell, login ? "-l" : "-c")));
    if (!login) {
      words.add(request.command());
    }
    Spawner spawner = new Spawner(words);
    spawner.folder = folder;
    spawner.environment = environment.with(request.variables()).with("WEFT_CALLER", caller);
    return spawner;
  }

  /** Reads until the caller leaves, since closing with unread input could lose the reason. */
  private void refuse(Connection connection, String reason) throws IOException {
    audit.ifPresent(log -> log.writeRefusal(describe(connection), reason));
    ExecMessage.of(ExecMessage.Kind.FAILED, reason).send(connection);
    connection.setReadTimeout(REQUEST_TIMEOUT);
    connection.inputStream().skipNBytes(8L * ExecMessage.WINDOW_BYTES);
  }

  private Json describe(Connection connection) {
    return new Json()
        .put("node", node.name())
        .put("from", connection.peer())
        .put("to", node.name())
        .put("service", SERVICE)
        .put("peer_owner", connection.peerOwner())
        .put("peer_issued_ticket", connection.peerTicket());
  }

  private static String user() {
    return System.getProperty("user.name", "?");
  }

  private static Path home(ChildEnvironment environment) {
    Path home = Path.of(environment.get("HOME").orElse(System.getProperty("user.home", "/")));
    return Files.isDirectory(home) ? home : Path.of("/");
  }
}
