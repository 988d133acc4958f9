package io.weft.it.fabrics;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.fabrics.StandIn.VERBS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.it.fabrics.DriverHost.Ends;
import io.weft.support.fabric.NoFabricException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs in a JVM of {@link StandInsTest}. As rank 1, it prefers the second of equal adapters. */
class OnVerbsStandIn {
  // Of enum ibv_event_type.
  private static final int CQ_ERR = 0;
  private static final int DEVICE_FATAL = 8;
  private static final int PORT_ACTIVE = 9;
  private static final int PORT_ERR = 10;

  private final List<DriverHost> hosts = new ArrayList<>();

  private DriverHost host(String... device) throws Exception {
    hosts.add(new DriverHost("rdma", device.length == 0 ? Map.of() : Map.of("device", device[0])));
    return hosts.getLast();
  }

  /** Returns a host whose only adapter is on that fabric. Later hosts can open only the others. */
  private DriverHost hostWithOwnAdapter(String others, char fabric) throws Exception {
    VERBS.configure(others + " own:" + fabric);
    DriverHost host = host("own");
    host.connect(host);
    VERBS.configure(others + " own:" + fabric + ":open");
    return host;
  }

  @AfterEach
  void nothingIsLeft() {
    hosts.forEach(DriverHost::close);
    assertEquals(0, VERBS.count("domains"));
    assertEquals(0, VERBS.count("contexts"));
  }

  @Test
  void eachConnectionHasItsOwnProtectionDomain() throws Exception {
    VERBS.configure("only:A");
    DriverHost a = host();

    a.connect(host()).check(100_000);
    a.connect(host()).check(100_000);

    assertEquals(4, VERBS.count("only"));
    assertEquals(0, VERBS.count("shared"));
  }

  @ParameterizedTest
  @CsvSource({
    "a:A b:A c:A,      b",
    "a:A b:A:slow c:A, c",
    "far:A near:A z:A, near",
    "near:A z:A,       near",
    "a:A b:A:open,     a",
    "a:A b:A:query,    a",
    "a:A b:A:qp,       a",
  })
  void bothEndsTakeTheAdapterOfThisRankAmongTheBestThatWork(String adapters, String expected)
      throws Exception {
    VERBS.configure(adapters);

    host().connect(host()).check(100_000);

    assertEquals(2, VERBS.count(expected));
  }

  @Test
  void anAdapterOfAnotherKindIsNoFault() {
    VERBS.configure("rdmap0s6:A:efa");

    var failure = assertThrows(NoFabricException.class, () -> host().connect(host()));

    assertHas(failure.getMessage(), "ofi may serve rdmap0s6");
  }

  @Test
  void theInitiatorTriesItsNextPortAndRemembers() throws Exception {
    DriverHost acceptor = hostWithOwnAdapter("a:A b:B", 'A');
    DriverHost initiator = host();

    initiator.connect(acceptor).check(100_000);
    long made = VERBS.count("made");
    initiator.connect(acceptor).check(100_000);

    assertEquals(2, VERBS.count("a"));
    assertEquals(0, VERBS.count("b"));
    assertEquals(made + 2, VERBS.count("made"));
  }

  @Test
  void theAcceptorTriesItsNextPort() throws Exception {
    DriverHost initiator = hostWithOwnAdapter("a:A b:B", 'A');

    initiator.connect(host()).check(100_000);

    assertEquals(1, VERBS.count("a"));
    assertEquals(0, VERBS.count("b"));
  }

  @Test
  void whenNoPortReachesThePeerTheErrorNamesEach() throws Exception {
    DriverHost acceptor = hostWithOwnAdapter("a:A b:B", 'C');

    var failure = assertThrows(IOException.class, () -> host().connect(acceptor));

    assertHas(failure.getMessage(), "b:1 (InfiniBand, LID 2, GID 0, MTU 4096) does not reach");
    assertHas(failure.getMessage(), "a:1 (InfiniBand, LID 1, GID 0, MTU 4096) does not reach");
  }

  @ParameterizedTest
  @CsvSource({CQ_ERR + ", CQ error", DEVICE_FATAL + ", adapter failed"})
  void aFailureThatOnlyAnEventReportsBreaksTheConnectionAndNotTheNext(int event, String text)
      throws Exception {
    VERBS.configure("only:A");
    DriverHost a = host();
    DriverHost b = host();
    Ends ends = a.connect(b).check(1);

    VERBS.raise("only", event);

    var failure =
        assertThrows(
            IOException.class,
            () -> ends.acceptor().read(ByteBuffer.allocate(1), DriverHost.deadline()));
    assertHas(failure.getMessage(), "only reports: " + text);
    a.connect(b).check(100_000);
  }

  @Test
  void aPortIsLeftAsSoonAsItIsDownAndTakenAgainWhenItIsUp() throws Exception {
    VERBS.configure("a:A b:A");
    DriverHost initiator = host();
    DriverHost acceptor = host();
    initiator.connect(acceptor);

    VERBS.raise("b", PORT_ERR);
    initiator.connect(acceptor).check(1);
    assertEquals(2, VERBS.count("a"));

    VERBS.raise("b", PORT_ACTIVE);
    initiator.connect(acceptor).check(1);
    assertEquals(4, VERBS.count("b"));
  }
}
