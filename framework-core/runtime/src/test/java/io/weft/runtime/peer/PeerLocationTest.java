package io.weft.runtime.peer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These addresses are only classified. Nothing is sent to them. */
class PeerLocationTest {
  private static PeerLocation between(
      boolean sameStack, boolean sameSite, InetAddress us, InetAddress them) {
    NatDetector nat =
        new NatDetector(
            sameStack,
            new NetworkPosition(us, true, false),
            new NetworkPosition(them, true, false));
    return new PeerLocation(sameStack, sameSite, us, them, nat);
  }

  @ParameterizedTest
  @CsvSource({
    // offered, same stack, same site, we are seen at, peer is seen at, dialled
    "127.0.0.1,   true,  false, 198.18.0.1, 198.18.0.2, true",
    "127.0.0.1,   false, true,  127.0.0.1,  127.0.0.1,  false",
    "::1,         false, true,  198.18.0.1, 198.18.0.1, false",
    "10.0.0.5,    false, true,  198.18.0.1, 198.18.0.2, true",
    "10.0.0.5,    false, false, 198.18.0.1, 198.18.0.2, false",
    "10.0.0.5,    false, false, 198.18.0.1, 198.18.0.1, true",
    "10.0.0.5,    false, false, 127.0.0.1,  127.0.0.1,  false",
    "10.0.0.5,    false, false, 10.0.0.9,   10.0.0.9,   false",
    "10.0.0.5,    false, false, 198.18.0.1, 10.0.0.5,   true",
    "100.64.0.1,  false, false, 198.18.0.1, 198.18.0.2, false",
    "fd00::1,     false, false, 198.18.0.1, 198.18.0.2, false",
    "198.18.0.7,  false, false, 198.18.0.1, 198.18.0.2, true",
    "2001:db8::1, false, false, 198.18.0.1, 198.18.0.2, true",
    "169.254.1.1, true,  true,  198.18.0.1, 169.254.1.1, false",
    "fe80::1,     true,  true,  198.18.0.1, 198.18.0.1, false",
    "0.0.0.0,     true,  true,  198.18.0.1, 198.18.0.1, false",
    "224.0.0.1,   true,  true,  198.18.0.1, 198.18.0.1, false"
  })
  void dialsOnlyWhatThePeerHasARightToOffer(
      String offered,
      boolean sameStack,
      boolean sameSite,
      String us,
      String them,
      boolean dialled) {
    var where =
        between(sameStack, sameSite, InetAddress.ofLiteral(us), InetAddress.ofLiteral(them));

    assertEquals(dialled, where.whyNotDial(InetAddress.ofLiteral(offered), false).isEmpty());
  }

  @Test
  void anAddressThatThisHostHasTooLeadsToNoOtherHost() {
    InetAddress bridge = InetAddress.ofLiteral("172.17.0.1");

    assertTrue(between(false, true, bridge, bridge).whyNotDial(bridge, true).isPresent());
  }
}
