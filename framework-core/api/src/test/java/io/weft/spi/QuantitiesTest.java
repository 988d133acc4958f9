package io.weft.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
  @ParameterizedTest
  @CsvSource({"0,0", "500ms,500", "1.5 s,1500", "2M,120000", "30d,2592000000"})
  void readsDurations(String text, long millis) {
    assertEquals(Duration.ofMillis(millis), Quantities.duration(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "30", "-1s", "1,5s", "soon", "5 parsecs"})
  void refusesADurationThatCouldMeanSeveralThings(String text) {
    assertThrows(IllegalArgumentException.class, () -> Quantities.duration(text));
  }

  @Property(seed = "1", tries = 200)
  void sizesArePowersOf1024(@ForAll @IntRange(max = 1_000_000) int number) {
    assertEquals(number, Quantities.size("" + number));
    assertEquals((long) number << 10, Quantities.size(number + "k"));
    assertEquals((long) number << 30, Quantities.size(number + " GiB"));
  }
}
