package io.weft.runtime.peer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.site.Locality;
import java.net.InetAddress;
import java.net.ProtocolException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These addresses are only classified. Nothing is sent to them. */
class NatDetectorTest {
  /** Reads {@code own|nat|gateway ADDRESS}, and passes it through the wire format. */
  private static NetworkPosition position(String text) throws ProtocolException {
    String[] words = text.split(" ", -1);
    return NetworkPosition.decode(
        new NetworkPosition(
                InetAddress.ofLiteral(words[1]),
                !words[0].equals("own"),
                words[0].equals("gateway"))
            .encode());
  }

  @ParameterizedTest
  @CsvSource({
    "own 10.0.1.5, own 10.0.2.5, ROUTED",
    "own 198.18.0.1, own 2001:db8::1, ROUTED",
    "nat 198.18.0.1, nat 198.18.0.1, ROUTED",
    "nat 198.18.0.1, own 198.18.0.1, ROUTED",
    "gateway 198.18.0.1, gateway 198.18.0.1, ROUTED",
    "nat 198.18.0.1, own 198.18.0.2, TRANSLATED",
    "nat 198.18.0.1, nat 198.18.0.2, TRANSLATED",
    "nat 10.0.0.1, own 10.0.0.2, TRANSLATED",
    "gateway 198.18.0.1, nat 198.18.0.1, TRANSLATED",
    "gateway 127.0.0.1, own 10.0.0.2, TRANSLATED"
  })
  void bothEndsPresumeTheSame(String one, String other, Locality expected) throws Exception {
    assertEquals(expected, new NatDetector(false, position(one), position(other)).locality());
    assertEquals(expected, new NatDetector(false, position(other), position(one)).locality());
  }

  @Test
  void aLinkOverridesThePresumptionAndATranslatedOneIsFinal() throws Exception {
    var nat = new NatDetector(false, position("nat 198.18.0.1"), position("nat 198.18.0.2"));

    nat.report(false);
    assertEquals(Locality.ROUTED, nat.locality());
    nat.report(true);
    nat.report(false);
    assertEquals(Locality.TRANSLATED, nat.locality());
  }
}
