package io.weft.mpi.port;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.MpiEngine;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A rank's open ports. Each is a service of its node, and is called {@code NODE:SERVICE}. */
public final class Ports implements Closeable {
  private static final String PREFIX = "mpi-port-";

  private final MpiEngine engine;
  private final Node node;
  private final Map<String, Listener> open = new ConcurrentHashMap<>();

  public Ports(MpiEngine engine) {
    this.engine = engine;
    this.node = engine.job().node();
  }

  public String open() {
    String service = PREFIX + Long.toHexString(new SecureRandom().nextLong());
    String port = node.name() + ":" + service;
    try {
      open.put(port, engine.job().access().listen(node, service));
    } catch (IOException e) {
      throw new Fault(ErrorClass.PORT, "cannot open a port: " + Text.reason(e), e);
    }
    return port;
  }

  /** Closes a port. Calls that wait on it fail. */
  public void close(@Nullable String port) {
    Listener listener = listener(port);
    open.values().remove(listener);
    listener.close();
  }

  private Listener listener(@Nullable String port) {
    Listener listener = port == null ? null : open.get(port);
    if (listener == null) {
      throw new Fault(
          ErrorClass.PORT, Text.printable("this rank has no open port \"" + port + "\""));
    }
    return listener;
  }

  /** Waits for a caller, with no limit if {@code timeout} is zero, and swaps lists with it. */
  public byte[] accept(@Nullable String port, byte[] mine, Duration timeout) {
    Listener listener = listener(port);
    Deadline deadline = timeout.isZero() ? Deadline.NONE : Deadline.after(timeout);
    return engine.callBlocking(
        ErrorClass.PORT,
        "cannot accept on " + port,
        () -> {
          while (true) {
            Connection caller;
            try {
              caller =
                  listener.accept(
                      timeout.isZero()
                          ? timeout
                          : Duration.ofNanos(Math.max(1, deadline.remainingNanos())));
            } catch (ClosedChannelException e) {
              throw new IOException("it was closed", e);
            }
            try {
              return new PortHandshake(caller).accept(mine);
            } catch (IOException goneOrStranger) {
              caller.abort(); // The next caller may do better.
            }
          }
        });
  }

  /** Waits for the port's owner to accept, with no limit if {@code timeout} is zero. */
  public byte[] connect(@Nullable String port, byte[] mine, Duration timeout) {
    String[] parts = String.valueOf(port).strip().split(":", 2);
    if (parts.length < 2 || !parts[1].startsWith(PREFIX)) {
      throw new Fault(
          ErrorClass.PORT, Text.printable("\"" + port + "\" is not a name that openPort gave"));
    }
    // A port exists before its name does, so waiting for one that is absent is of no use.
    ConnectOptions now = ConnectOptions.DEFAULTS.withWait(Duration.ZERO);
    return engine.callBlocking(
        ErrorClass.PORT,
        "cannot connect to " + port,
        () -> {
          Connection connection;
          try {
            connection = engine.job().access().connect(node, parts[0], parts[1], now);
          } catch (ConnectFailedException e) {
            throw e.reason() == ConnectFailedException.Reason.NO_SUCH_NODE
                ? new IOException(
                    "its job has ended, or is in another grid: both jobs need a ticket of one grid",
                    e)
                : e;
          }
          try {
            return new PortHandshake(connection).connect(mine, timeout);
          } catch (IOException e) {
            connection.abort();
            throw e;
          }
        });
  }

  @Override
  public void close() {
    open.values().forEach(Listener::close);
    open.clear();
  }
}
