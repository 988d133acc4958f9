package io.weft.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Base64;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
  private static String body(long seed) {
    byte[] bytes = new byte[900];
    new Random(seed).nextBytes(bytes);
    return Base64.getUrlEncoder().encodeToString(bytes);
  }

  @Property(seed = "1", tries = 200)
  void aWrappedTicketIsFoundAndRedactedWhole(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 200) int width) {
    String wrapped = "weft1." + body(seed).replaceAll(".{" + width + "}(?=.)", "$0=\r\n> ");

    assertTrue(Secrets.holdsTicket("--ticket='" + wrapped + "'"));
    assertEquals("no 'weft1.[redacted]' here", Secrets.redact("no '" + wrapped + "' here"));
  }

  @Property(seed = "1", tries = 300)
  void aFragmentIsRedacted(
      @ForAll @IntRange(max = 600) int start, @ForAll @IntRange(min = 64, max = 600) int length) {
    String fragment = body(1).substring(start, start + length);

    assertEquals("/a/[redacted]: absent", Secrets.redact("/a/" + fragment + ": absent"));
  }

  @ParameterizedTest
  @CsvSource({
    "bad http://me:p@ss/w@proxy:3128 here, bad http://[redacted]@proxy:3128 here",
    "bad \"me:sesame@proxy:3128\", bad \"[redacted]@proxy:3128\""
  })
  void aProxysLoginIsRedacted(String given, String shown) {
    assertEquals(shown, Secrets.redact(given));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "IOR:010000001D00000049444C3A48656C6C6F4170702F48656C6C6F3A312E3000",
        "at io.weft.Test.aPathThatBreaksAfterThePeersHalfCloseFailsBothEnds(Test.java:7)",
        "SRR1234567_GRCh38_Aligned_sortedByCoord_out_2024-01-01_Final.bam",
        "weft1.backup-of-the-old-cluster-before-the-move-to-the-new-building",
        "ssh://me@login:22 and me@login:22 and http://***@proxy:3128"
      })
  void otherTextIsLeftAlone(String text) {
    assertEquals(text, Secrets.redact(text));
    assertFalse(Secrets.holdsTicket(text));
  }
}
