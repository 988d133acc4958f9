package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.authority.Authority;
import io.weft.authority.Derivation;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.internal.lifecycle.Resources;
import io.weft.rendezvous.connection.EventLog;
import io.weft.spi.Deadline;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.function.Executable;

/** A grid with a rendezvous on loopback. All that a test opens through it is closed afterwards. */
public abstract class RendezvousFixture {
  public static final Duration NEVER = Duration.ofHours(1);
  static final Duration BRIEF = Duration.ofSeconds(1);
  static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
  public static final List<InetSocketAddress> UNUSED =
      List.of(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 1));
  static final String OWNER = "alice";
  public static final Authority GRID = Authority.create(UNUSED);

  final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final List<AutoCloseable> opened = Collections.synchronizedList(new ArrayList<>());
  Rendezvous server;

  // A test sets the one that it is about before start(). No other limit can end its waits.
  int handshakes = 1024;
  Duration handshake = NEVER;
  int nodes = 1024;
  Duration probe = NEVER;
  Duration silence = NEVER;
  int relayedLinks = 16;
  Duration relayWait = NEVER;
  Limits limits = Limits.DEFAULT;

  void start() throws IOException {
    limits =
        limits
            .with("handshakes=" + handshakes)
            .with(Limit.HANDSHAKE_TIME, handshake)
            .with("nodes=" + nodes)
            .with(Limit.PROBE_TIME, probe)
            .with(Limit.SILENCE_TIME, silence)
            .with("relayed-links=" + relayedLinks)
            .with(Limit.RELAY_WAIT, relayWait);
    server =
        own(
            Rendezvous.start(
                new Keyring(GRID.rendezvousTicket()),
                Optional.empty(),
                ANY_PORT,
                limits,
                new EventLog(Level.DEBUG, Optional.empty())));
  }

  <T extends AutoCloseable> T own(T resource) {
    opened.add(resource);
    return resource;
  }

  @AfterEach
  void closeAll() {
    List.copyOf(opened).forEach(Resources::closeQuietly);
    threads.close();
  }

  public static NodeName name(String name) {
    return NodeName.parse(name, "lyon");
  }

  public static Ticket invite(String names) throws IOException {
    return GRID.invite("lyon", names, OWNER, NEVER, List.of());
  }

  /** Returns a ticket with an owner of its own. */
  static Ticket stranger() throws IOException {
    return GRID.invite("lyon", "*", NEVER, List.of());
  }

  static Ticket derive(Ticket parent) throws IOException {
    return Derivation.derive(parent, parent.credential().names(), NEVER);
  }

  TestClient connect(Ticket ticket) throws IOException {
    return own(new TestClient(server.address(), ticket));
  }

  TestClient claim(Ticket ticket, String name) throws IOException {
    TestClient client = connect(ticket);
    client.register(ticket, name(name), 7, 0);
    return client;
  }

  TestClient join(String name) throws IOException {
    TestClient client = claim(invite("*"), name);
    client.expect(Registered.class);
    return client;
  }

  TestClient offer(Ticket ticket, int token) throws IOException {
    TestClient client = connect(ticket);
    client.send(new JoinRelay(ByteBuffer.allocate(32).putInt(token).array(), Optional.empty()));
    return client;
  }

  /** Returns the two ends of a new relayed link. */
  List<TestClient> relay(Ticket one, Ticket other, int token) throws IOException {
    List<TestClient> ends = List.of(offer(one, token), offer(other, token));
    for (TestClient end : ends) {
      end.expect(RelayJoined.class);
    }
    return ends;
  }

  /** Returns how a refusal names a limit. */
  static String naming(String limit, String value) {
    return "the limit is %s=%s; change it with `weft rendezvous --limit %s=VALUE`"
        .formatted(limit, value, limit);
  }

  static void await(BooleanSupplier condition) throws InterruptedException {
    for (Deadline deadline = TestClient.soon(); !condition.getAsBoolean(); Thread.sleep(5)) {
      assertFalse(deadline.expired(), "the condition never held");
    }
  }

  /** Asserts a failure that is neither a clean end nor this test's own deadline. */
  static void assertBreaks(Executable action) {
    IOException failure = assertThrows(IOException.class, action);
    assertTrue(failure.getMessage().contains("broke"), failure.toString());
  }
}
