package io.weft.it.fabrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.lifecycle.CleanupStack;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Keeper;
import io.weft.spi.Link;
import io.weft.spi.Peer;
import io.weft.spi.Setup;
import io.weft.spi.Values;
import io.weft.support.link.BlockingLink;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Runs a fabric driver as a node does, without the framework and the grid, whose start costs a
 * minute on an emulated processor. Queues take the place of the control channel.
 */
public final class DriverHost implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  /** Tells the other end that this one has given up. */
  private static final byte[] ABORT = new byte[0];

  /** The two ends of a connection. */
  public record Ends(BlockingLink initiator, BlockingLink acceptor) implements AutoCloseable {
    /** Sends random bytes each way, and compares them. */
    public Ends check(int size) throws Exception {
      send(initiator, acceptor, size);
      send(acceptor, initiator, size);
      return this;
    }

    private static void send(BlockingLink from, BlockingLink to, int size) throws Exception {
      byte[] bytes = new byte[size];
      new SplittableRandom(size).nextBytes(bytes);
      ByteBuffer source = ByteBuffer.allocateDirect(size).put(bytes).flip();
      FutureTask<Boolean> written =
          start(
              () -> {
                from.write(source, deadline());
                return true;
              });
      ByteBuffer received = ByteBuffer.allocate(size);
      to.readFully(received, deadline());
      written.get();
      if (!Arrays.equals(bytes, received.array())) {
        throw new AssertionError("a write of " + size + " bytes arrived changed");
      }
    }

    @Override
    public void close() {
      initiator.close();
      acceptor.close();
    }
  }

  private final Component driver;
  private final CleanupStack cleanup = new CleanupStack();
  private final Map<DriverHost, Peer> peers = new HashMap<>();
  private final Host host;

  /**
   * Takes the name of a driver, and its settings.
   *
   * @param onlyAt the addresses of the interfaces that it is limited to, if any
   */
  public DriverHost(String name, Map<String, String> settings, InetAddress... onlyAt)
      throws ReflectiveOperationException {
    String type = Character.toUpperCase(name.charAt(0)) + name.substring(1) + "Driver";
    var constructor =
        Class.forName("io.weft.component." + name + "." + type).getDeclaredConstructor();
    constructor.setAccessible(true);
    driver = (Component) constructor.newInstance();
    Values values = new Values(driver.descriptor().settings(), settings);
    host =
        answering(
            Host.class,
            Map.of(
                "settings", _ -> values,
                "interfacesLimited", _ -> onlyAt.length > 0,
                "addresses", _ -> List.of(onlyAt),
                "keep", keeper()));
  }

  public Component driver() {
    return driver;
  }

  public Host host() {
    return host;
  }

  public static Deadline deadline() {
    return Deadline.after(TIMEOUT);
  }

  /** Connects, and throws the acceptor's failure if that came first. */
  public Ends connect(DriverHost other) throws Exception {
    BlockingQueue<byte[]> forth = new LinkedBlockingQueue<>();
    BlockingQueue<byte[]> back = new LinkedBlockingQueue<>();
    FutureTask<BlockingLink> accepted = start(() -> other.open(this, false, forth, back));
    try {
      return new Ends(open(other, true, back, forth), accepted.get());
    } catch (Aborted | ExecutionException e) {
      try {
        accepted.get();
        throw e;
      } catch (ExecutionException acceptors) {
        throw (Exception) acceptors.getCause();
      }
    }
  }

  private static final class Aborted extends IOException {
    private static final long serialVersionUID = 1;
  }

  private BlockingLink open(
      DriverHost other, boolean initiator, BlockingQueue<byte[]> in, BlockingQueue<byte[]> out)
      throws IOException {
    Peer peer = peerFor(other);
    Values attributes = new Values(driver.descriptor().attributes(), Map.of());
    Setup setup =
        answering(
            Setup.class,
            Map.of(
                "initiator", _ -> initiator,
                "control", _ -> false,
                "attributes", _ -> attributes,
                "host", _ -> host,
                "peer", _ -> peer,
                "send", given -> out.add((byte[]) given[0]),
                "receive", given -> take(in, (Deadline) given[0]),
                "secret",
                    given ->
                        MessageDigest.getInstance("SHA-256")
                            .digest(given[0].toString().getBytes(UTF_8)),
                "run", given -> run((Setup.Task) given[1])));
    try {
      Link link = driver.open(setup, deadline());
      return new BlockingLink(link, "the connection");
    } catch (IOException | RuntimeException e) {
      out.add(ABORT);
      throw e;
    }
  }

  private synchronized Peer peerFor(DriverHost other) {
    return peers.computeIfAbsent(
        other,
        _ ->
            answering(
                Peer.class,
                Map.of(
                    "name", _ -> "peer.site",
                    "ticket", _ -> "ticket",
                    "whyNotDial", _ -> Optional.empty(),
                    "keep", keeper())));
  }

  private static byte[] take(BlockingQueue<byte[]> queue, Deadline deadline) throws Exception {
    byte[] message = queue.poll(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
    if (message == null || message.length == 0) {
      throw new Aborted();
    }
    return message;
  }

  private Answer keeper() {
    Map<Object, Closeable> kept = new HashMap<>();
    return given -> {
      synchronized (kept) {
        if (!kept.containsKey(given[0])) {
          kept.put(given[0], cleanup.own((Closeable) ((Keeper.Factory<?>) given[1]).create()));
        }
        return kept.get(given[0]);
      }
    };
  }

  private interface Answer {
    Object to(Object[] arguments) throws Exception;
  }

  private static <T> T answering(Class<T> type, Map<String, Answer> answers) {
    InvocationHandler handler =
        (proxy, method, arguments) ->
            method.isDefault()
                ? InvocationHandler.invokeDefault(proxy, method, arguments)
                : Optional.ofNullable(answers.get(method.getName()))
                    .orElseThrow(() -> new UnsupportedOperationException(method.toString()))
                    .to(arguments);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static Object run(Setup.Task task) {
    var _ =
        start(
            () -> {
              task.run();
              return true;
            });
    return task;
  }

  private static <T> FutureTask<T> start(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread.ofPlatform().daemon().start(task);
    return task;
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
