package io.weft.trust;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.support.wire.FieldWriter;
import java.net.ProtocolException;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrantTest {
  @ParameterizedTest
  @CsvSource({
    "*, job-*, true",
    "job-*, job-7-*, true",
    "job-?, job-7, true",
    "job-?, job-?, true",
    "job-*, *, false",
    "job-?, job-*, false",
    "job-7, job-?, false",
    "a?*, a*, false"
  })
  void aPatternCoversOnlyNarrowerOnes(String outer, String inner, boolean covers) {
    assertEquals(covers, nodes(outer).covers(nodes(inner)));
  }

  @Property(seed = "1", tries = 2000)
  void aCoveredPatternAllowsNoFurtherName(
      @ForAll("patterns") String outer, @ForAll("patterns") String inner) {
    assertTrue(nodes(outer).covers(nodes(outer)));
    if (nodes(outer).covers(nodes(inner))) {
      // Every word of a and b with up to six letters.
      for (int bits = 2; bits < 128; bits++) {
        String word = Integer.toBinaryString(bits).substring(1).replace('0', 'a').replace('1', 'b');
        NodeName name = new NodeName(word, "lyon");
        assertTrue(!nodes(inner).allows(name) || nodes(outer).allows(name), word);
      }
    }
  }

  @Provide
  Arbitrary<String> patterns() {
    return Arbitraries.strings().withChars("ab*?").ofMinLength(1).ofMaxLength(4);
  }

  @Test
  void anUnknownFieldIsSkippedAndALaterVersionIsRefused() throws ProtocolException {
    FieldWriter fields = new FieldWriter(1).text(1, "node").text(2, "lyon").text(3, "*");
    byte[] encoded = fields.text(99, "later").toBytes();
    assertEquals(nodes("*"), Grant.decode(encoded));
    encoded[0] = 2;
    String message =
        assertThrows(ProtocolException.class, () -> Grant.decode(encoded)).getMessage();
    assertTrue(message.contains("upgrade Weft"), message);
  }

  @Test
  void aNodesGrantIsForOneSite() {
    assertThrows(IllegalArgumentException.class, () -> new Grant(Role.NODE, "*", "*"));
  }

  private static Grant nodes(String names) {
    return new Grant(Role.NODE, "lyon", names);
  }
}
