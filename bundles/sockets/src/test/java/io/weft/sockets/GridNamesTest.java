package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolver.LookupPolicy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class GridNamesTest {
  private static final LookupPolicy ANY = LookupPolicy.of(LookupPolicy.IPV4 | LookupPolicy.IPV6);

  private final List<String> asked = new ArrayList<>();
  private final InetAddressResolver system =
      new InetAddressResolver() {
        @Override
        public Stream<InetAddress> lookupByName(String host, LookupPolicy policy) {
          asked.add(host);
          return Stream.of(InetAddress.getLoopbackAddress());
        }

        @Override
        public String lookupByAddress(byte[] address) {
          asked.add(Arrays.toString(address));
          return "localhost";
        }
      };
  private final InetAddressResolver resolver =
      new GridResolverProvider.Resolver(system, Map.of(), () -> true);

  @BeforeAll
  static void asAFactoryDoes() {
    GridResolverProvider.enableSyntheticAddresses();
  }

  @Test
  void onlyOtherNamesGoToDns() throws UnknownHostException {
    InetAddress standIn = resolver.lookupByName("A.lyon.WEFT.", ANY).findFirst().orElseThrow();
    assertEquals("a.lyon.weft", resolver.lookupByAddress(standIn.getAddress()));
    assertThrows(UnknownHostException.class, () -> resolver.lookupByName("x.y.z.weft", ANY));
    byte[] stranger = InetAddress.ofLiteral("ff01::1234").getAddress();
    assertThrows(UnknownHostException.class, () -> resolver.lookupByAddress(stranger));
    assertEquals(List.of(), asked);

    assertEquals(1, resolver.lookupByName("a.weft.example", ANY).count());
    assertEquals("localhost", resolver.lookupByAddress(new byte[] {127, 0, 0, 1}));
    assertEquals(List.of("a.weft.example", "[127, 0, 0, 1]"), asked);
  }

  @Test
  void withoutAFactoryOnlyTheShimIsAskedForGridNames() throws UnknownHostException {
    String preload = "/tmp/weft-run-1/libweft-shim.so:libother.so";
    for (Map<String, String> noShim :
        List.of(
            Map.<String, String>of(),
            Map.of("WEFT_RUN", "/tmp/weft-run-1", "LD_PRELOAD", "libother.so"),
            Map.of("LD_PRELOAD", preload))) {
      var outside = new GridResolverProvider.Resolver(system, noShim, () -> false);
      assertThrows(UnknownHostException.class, () -> outside.lookupByName("a.lyon.weft", ANY));
    }
    assertEquals(List.of(), asked);

    Map<String, String> shim = Map.of("WEFT_RUN", "/tmp/weft-run-1", "LD_PRELOAD", preload);
    var underRun = new GridResolverProvider.Resolver(system, shim, () -> false);
    assertEquals(
        List.of(InetAddress.getLoopbackAddress()),
        underRun.lookupByName("a.lyon.weft", ANY).toList());
  }

  @Test
  void theJvmUsesTheResolver() throws UnknownHostException {
    InetAddress address = InetAddress.getAllByName("b.lyon.weft")[0];
    assertEquals(GridNames.syntheticAddress("b.lyon"), address);
    assertNotEquals(GridNames.syntheticAddress("c.lyon"), address);
    assertTrue(address.isMCNodeLocal());
  }
}
