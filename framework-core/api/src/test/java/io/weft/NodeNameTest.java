package io.weft;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NodeNameTest {
  @ParameterizedTest
  @ValueSource(strings = {"solver", "solver.lyon", "Solver.LYON", "solver.lyon.weft"})
  void allSpellingsNameOneNode(String text) {
    assertEquals("solver.lyon", NodeName.parse(text, "lyon").toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".lyon", "a.", "a.b.c", "a b", "-a", "a/b", "\u212Aelvin"})
  void refusesWhatIsNoName(String text) {
    assertThrows(IllegalArgumentException.class, () -> NodeName.parse(text, "lyon"));
  }
}
