package io.weft.trust;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.internal.text.Glob;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DefaultNameTest {
  private final Random random = new Random(1);

  @ParameterizedTest
  @CsvSource({
    "*, alice, laptop.example.org, alice-laptop-",
    "job-*, alice, n7, job-alice-n7-",
    "*, CORP\\Jo_Ann$, -My Mac, corp-jo-ann-my-mac-",
    "*, '', ..., ''",
    "*, a-very-long-name-of-a-user, h, a-very-long-name-of-h-"
  })
  void showsUserAndHost(String pattern, String user, String host, String start) {
    String name = DefaultName.of(pattern, "lyon", user, host, random);
    assertTrue(name.matches(start + "[a-z2-9]{8}"), name);
  }

  @Property(seed = "1", tries = 300)
  void isValidAllowedAndFitsAHostLabel(
      @ForAll String user,
      @ForAll String host,
      @ForAll @IntRange(min = 1, max = 63) int siteChars,
      @ForAll @IntRange(max = 58) int fixedChars) {
    String site = "s".repeat(siteChars);
    for (String pattern :
        new String[] {"f".repeat(fixedChars) + "*", "*?" + "f".repeat(fixedChars) + "*"}) {
      NodeName name = new NodeName(DefaultName.of(pattern, site, user, host, random), site);
      assertTrue(new Glob(pattern).matches(name.name()), name::toString);
      if (pattern.replace("*", "").length() + siteChars <= 58) {
        assertTrue(name.hostLabel().length() <= 63, name::toString);
      }
    }
  }

  @Test
  void theProcessesOfOneUserAndHostGetDifferentNames() {
    assertEquals(
        2000,
        Stream.generate(() -> DefaultName.of("*", "s".repeat(50), "alice", "laptop", random))
            .limit(2000)
            .distinct()
            .count());
  }
}
