package io.weft.cli.vnet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.VirtualAddresses;
import io.weft.cli.vnet.DirectMessage.Offer;
import io.weft.cli.vnet.LanProbe.Route;
import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LanProbeTest {
  private static final Inet4Address LOOPBACK = VirtualAddresses.fromInt(0x7f000001);
  private static final int PROOF_BYTES = 32;

  @Test
  void onlyTheAgentThatMadeTheOfferPasses() throws IOException {
    try (LanProbe expected = new LanProbe(List.of(LOOPBACK));
        LanProbe other = new LanProbe(List.of(LOOPBACK))) {
      Offer offer = expected.offer();
      TcpEndpoint sameAddress = other.offer().listeners().getFirst();
      assertThrows(IOException.class, () -> LanProbe.dial(offer.secret(), sameAddress, false));
      assertEquals(Set.of(), other.proved());

      Route route = LanProbe.dial(offer.secret(), offer.listeners().getFirst(), false);
      assertEquals(new Route(LOOPBACK, LOOPBACK), route);
      assertEquals(Set.of(route), expected.proved());
    }
  }

  @Test
  void aPortForwardDoesNotCountAsALan() throws IOException {
    try (LanProbe probe = new LanProbe(List.of(LOOPBACK));
        ServerSocket forward = new ServerSocket(0, 0, LOOPBACK)) {
      Offer offer = probe.offer();
      Thread copier =
          Threads.startVirtual(
              "forward",
              () -> {
                try (Socket in = forward.accept();
                    Socket out = new Socket(LOOPBACK, offer.listeners().getFirst().port())) {
                  out.getOutputStream().write(in.getInputStream().readNBytes(PROOF_BYTES));
                  out.getInputStream().transferTo(in.getOutputStream());
                } catch (IOException e) {
                  throw new AssertionError(e);
                }
              });
      TcpEndpoint translated = TcpEndpoint.of(forward.getLocalSocketAddress());
      assertThrows(IOException.class, () -> LanProbe.dial(offer.secret(), translated, false));
      Threads.join(copier);
      assertEquals(Set.of(), probe.proved());
    }
  }
}
