package io.weft.cli.agent;

import io.weft.Node;
import io.weft.NodeConfig;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Json;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A node, the services that it hosts, and optionally a private socket through which commands use
 * it. It is safe for many threads.
 */
public final class Agent implements Closeable {
  /** The name of the socket in an agent's folder. */
  public static final String SOCKET = "agent.sock";

  /** The variable that names the folder of the agent of {@code weft run}. */
  public static final String RUN_VARIABLE = "WEFT_RUN";

  /** Serves the local connections that start with one byte. */
  public interface Handler {
    /**
     * Takes over a blocking socket of the agent's own user, from which the first byte has been
     * read. It runs on a virtual thread of its own. The socket is closed if it throws.
     */
    void serve(SocketChannel socket) throws IOException;
  }

  /** A service, with its line and its further members in {@code weft status}. */
  record Hosted(Supplier<String> description, Json details, Closeable service) {
    boolean isShown() {
      return !description.get().isEmpty();
    }
  }

  private final Node node;
  private final Map<Integer, Handler> handlers = new ConcurrentHashMap<>();
  private final CompletableFuture<Optional<IOException>> stopped = new CompletableFuture<>();
  private volatile Function<String, Optional<String>> knownLabels = _ -> Optional.empty();

  /** Held while closing, so that a second closer returns only when the first is done. */
  private final Object closing = new Object();

  // Guarded by this.
  private final List<Hosted> services = new ArrayList<>();
  private @Nullable AgentSocket socket;
  private @Nullable CommandServer commands;
  private boolean closed;

  /** Takes over a node. */
  public Agent(Node node) {
    this.node = node;
    node.onClose(() -> fail(new IOException("the node has left the grid")));
  }

  /** Returns the node. */
  public Node node() {
    return node;
  }

  /**
   * Takes over a running service, and returns it. If the agent is closed, so is the service.
   *
   * @param description its line in {@code weft status}
   */
  public <T extends Closeable> T host(String description, T service) {
    return host(() -> description, new Json(), service);
  }

  /** Takes over something that services share, which {@code weft status} does not show. */
  public <T extends Closeable> T own(T part) {
    return host("", part);
  }

  /** Hosts a service whose line changes, with further members for {@code weft status --json}. */
  public <T extends Closeable> T host(Supplier<String> description, Json details, T service) {
    synchronized (this) {
      if (!closed) {
        services.add(new Hosted(description, details, service));
        return service;
      }
    }
    Resources.closeQuietly(service);
    return service;
  }

  /** Closes one service. */
  public void remove(Closeable service) throws IOException {
    synchronized (this) {
      services.removeIf(hosted -> hosted.service.equals(service));
    }
    service.close();
  }

  synchronized List<Hosted> services() {
    return List.copyOf(services);
  }

  /** Sets the handler for a first byte. The capital letters are the agent's own. */
  public void handle(int firstByte, Handler handler) {
    handlers.put(firstByte, handler);
  }

  /** Has commands resolve these host labels to {@code NAME.SITE} without the rendezvous. */
  public void setKnownLabels(Function<String, Optional<String>> labels) {
    knownLabels = labels;
  }

  /**
   * Listens on {@link #SOCKET} in a folder of mode 700, and no longer where it did before.
   *
   * @param config what the node joined with, which a command's settings have to match
   */
  public synchronized void listen(Path folder, NodeConfig config) throws IOException {
    if (closed) {
      throw new IOException("the agent has stopped");
    }
    if (commands == null) {
      commands =
          new CommandServer(
              node, new AgentSettings(node, config), label -> knownLabels.apply(label));
      handle(AgentProtocol.COMMAND_SOCKET, commands::serve);
      handle(AgentProtocol.DATA_SOCKET, commands::attach);
    }
    Resources.closeQuietly(socket);
    socket = new AgentSocket(folder, handlers);
  }

  synchronized boolean isReachable() {
    return socket != null && socket.file().isInPlace();
  }

  /** Makes {@link #await} return. */
  public void stop() {
    stopped.complete(Optional.empty());
  }

  /** Makes {@link #await} throw, unless the agent has been stopped before. */
  public void fail(IOException cause) {
    stopped.complete(Optional.of(cause));
  }

  /** Tells whether {@link #await} would end at once. */
  public boolean isStopped() {
    return stopped.isDone();
  }

  /**
   * Waits until the agent is stopped or closed, and throws if it or its node has failed. A refused
   * login to a gateway is a failure, since nothing would repeat it.
   */
  public void await() throws IOException, InterruptedException {
    try (Closeable _ =
        node.onRendezvousChange(
            status -> {
              if (status.loginRefused()) {
                fail(new IOException(status.problem().orElse("the login was refused")));
              }
            })) {
      awaitThroughRefusals();
    }
  }

  void awaitThroughRefusals() throws IOException, InterruptedException {
    try {
      Optional<IOException> failure = stopped.get();
      if (failure.isPresent()) {
        throw failure.get();
      }
    } catch (ExecutionException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /**
   * Closes the socket, then the services with the newest first, and then the node, which waits for
   * delivery. A connection that a command still has open through the socket breaks.
   */
  @Override
  public void close() throws IOException {
    stop();
    synchronized (closing) {
      List<Closeable> parts = new ArrayList<>();
      synchronized (this) {
        if (closed) {
          return;
        }
        closed = true;
        Optional.ofNullable(socket).ifPresent(parts::add);
        Optional.ofNullable(commands).ifPresent(parts::add);
        services.reversed().forEach(hosted -> parts.add(hosted.service));
        services.clear();
      }
      parts.add(node);
      Resources.closeAll(parts);
    }
  }
}
