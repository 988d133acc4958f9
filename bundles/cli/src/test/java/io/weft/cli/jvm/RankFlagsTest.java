package io.weft.cli.jvm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.api.Test;

class RankFlagsTest {
  @Test
  void aRankGetsTheCipherOptionsOfTheScript() {
    List<String> flags = RankFlags.defaults("");
    assertTrue(flags.stream().allMatch(flag -> flag.startsWith("-")), flags::toString);
    assertEquals(4, flags.stream().filter(flag -> flag.contains("com.sun.crypto")).count());
  }
}
