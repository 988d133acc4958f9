package io.weft.it.fabrics;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.fabrics.StandIn.FABRIC;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.fabrics.DriverHost.Ends;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs in a JVM of {@link StandInsTest}. As rank 1, it prefers the second of equal adapters. */
class OnFabricStandIn {
  private static final int BYTES = 300_000;
  private static final Map<String, String> ONE_WORKER = Map.of("workers", "1");

  private final List<DriverHost> hosts = new ArrayList<>();

  private DriverHost host(Map<String, String> settings, InetAddress... onlyAt) throws Exception {
    hosts.add(new DriverHost("ofi", settings, onlyAt));
    return hosts.getLast();
  }

  private DriverHost host() throws Exception {
    return host(Map.of());
  }

  @AfterEach
  void closeHosts() {
    hosts.forEach(DriverHost::close);
  }

  private static void assertCarried(String domain) {
    assertTrue(FABRIC.count("+" + domain) >= 2 * BYTES, domain);
  }

  @Test
  void opxIsPolledSinceItHasNoDescriptor() throws Exception {
    FABRIC.configure("opx:hfi1_0");

    host().connect(host()).check(BYTES);

    assertCarried("hfi1_0");
    assertEquals(0, FABRIC.count("descriptors"));
  }

  @Test
  void efaHasADescriptorAndNoShm() throws Exception {
    FABRIC.configure("efa:rdmap0s6-rdm");

    host().connect(host()).check(BYTES).check(4 << 20);

    assertCarried("rdmap0s6-rdm");
    assertEquals(2, FABRIC.count("descriptors"));
  }

  @ParameterizedTest
  @CsvSource({
    "cxi:cxi0 cxi:cxi1,                        cxi1",
    "cxi:cxi0 cxi:cxi1:full,                   cxi0",
    "psm2:hfi1_0:full opx:hfi1_1,              hfi1_1",
    "verbs:fast verbs:slow,                    fast",
    "lnx:shm+cxi0 shm:shm tcp:eth0 cxi:cxi0,   cxi0",
    "psm3:lo cxi:cxi0,                         cxi0",
  })
  void bothEndsTakeTheAdapterOfThisRankAmongTheBestThatWork(String ports, String expected)
      throws Exception {
    FABRIC.configure(ports);

    host().connect(host()).check(BYTES);

    assertCarried(expected);
  }

  @Test
  void theNextProviderIsTriedWhenThePeerLacksTheFirst() throws Exception {
    FABRIC.configure("psm2:hfi1_0 opx:hfi1_1");

    host().connect(host(Map.of("device", "hfi1_1"))).check(BYTES);

    assertCarried("hfi1_1");
  }

  @Test
  void theNextAdapterIsTriedWhenNothingArrives() throws Exception {
    FABRIC.configure("cxi:cxi0 cxi:cxi1:cut");

    host().connect(host()).check(BYTES);

    assertCarried("cxi0");
  }

  @Test
  void aSlingshotAdapterIsAllowedWithItsInterface() throws Exception {
    FABRIC.configure("cxi:cxi0 cxi:cxi1");
    InetAddress loopback = InetAddress.getLoopbackAddress();

    host(Map.of(), loopback).connect(host(Map.of(), loopback)).check(BYTES);

    assertCarried("cxi0");
    assertEquals(0, FABRIC.count("+cxi1"));
  }

  @Test
  void cxiPinsLittleAndThatCountsAgainstTheLimit() throws Exception {
    FABRIC.configure("cxi:cxi0");
    host().connect(host()).check(BYTES);

    assertEquals(0, FABRIC.count("avoidable pins"));
    assertEquals(3 << 20, FABRIC.count("endpoint bytes"));
    var failure =
        assertThrows(IOException.class, () -> host(Map.of("memory", "4m")).connect(host()));
    assertHas(failure.getMessage(), "raise <ofi memory=");
  }

  @Test
  void connectionsShareAnEndpointAndOutliveEachOther() throws Exception {
    FABRIC.configure("cxi:cxi0");
    DriverHost a = host(ONE_WORKER);
    DriverHost b = host(ONE_WORKER);
    DriverHost leaving = host(ONE_WORKER);
    List<Ends> staying = List.of(a.connect(b), b.connect(a), a.connect(b));
    Ends lost = a.connect(leaving).check(BYTES);
    assertEquals(3, FABRIC.count("cxi0"));

    lost.initiator().tryWrite(ByteBuffer.allocate(BYTES));
    leaving.close();
    lost.initiator().abort("its peer has gone");

    for (Ends ends : staying) {
      ends.check(3 << 20);
    }
    a.connect(b).check(BYTES);
  }

  @Test
  void closedConnectionsReturnTheirReceivesAndAFullQueueTakesAnotherEndpoint() throws Exception {
    FABRIC.configure("cxi:cxi0:small");
    DriverHost a = host(ONE_WORKER);
    DriverHost b = host(ONE_WORKER);
    List<Ends> staying = new ArrayList<>(List.of(a.connect(b)));

    for (int i = 0; i < 10; i++) {
      DriverHost visitor = host(ONE_WORKER);
      Ends brief = visitor.connect(b).check(1000);
      visitor.close();
      assertThrows(
          IOException.class,
          () -> brief.acceptor().read(ByteBuffer.allocate(1), DriverHost.deadline()));
      brief.close();
    }
    assertEquals(2, FABRIC.count("cxi0"));
    while (staying.size() < 5) {
      staying.add(a.connect(b));
    }

    assertTrue(FABRIC.count("cxi0") >= 4);
    for (Ends ends : staying) {
      ends.check(BYTES);
    }
  }
}
