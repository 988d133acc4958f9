package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.rendezvous.connection.LimitValue;
import io.weft.rendezvous.connection.TokenBucket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "node=5                | (did you mean \"nodes\"?): expected one of handshakes, handshake-time",
        "=5                    | unknown limit \"\": expected one of",
        "nodes                 | bad value \"\" for the limit nodes: expected a whole number from 1 to",
        "nodes=0               | from 1 to 1000000",
        "nodes=1k              | a whole number",
        "nodes=none            | a whole number",
        "message-size=33k      | a size from 256 to 32k",
        "silence-time=5s       | a time from 30s to 1h",
        "relay-wait=30         | a time from 1s to 1h",
        "relay-bandwidth=1Gbit | bytes a second, at least 16k, or none",
        "relay-bandwidth=0     | at least 16k"
      })
  void aBadSettingSaysWhatIsValid(String setting, String advice) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> Limits.DEFAULT.with(setting))
            .getMessage();
    assertTrue(message.contains(advice), message);
  }

  @Test
  void aSettingChangesOnlyItsOwnLimitInACopy() {
    Limits limits = Limits.DEFAULT.with(" relay-bandwidth = 2MB/s").with("probe-time=1.5s");

    assertEquals(2 << 20, limits.get(Limit.RELAY_BANDWIDTH).number());
    assertEquals(Duration.ofMillis(1500), limits.get(Limit.PROBE_TIME).time());
    assertEquals(Limits.DEFAULT.get(Limit.NODES).number(), limits.get(Limit.NODES).number());
    assertEquals(LimitValue.UNLIMITED, Limits.DEFAULT.get(Limit.RELAY_BANDWIDTH).number());
  }

  @Property(seed = "1", tries = 300)
  void anyValueIsEitherReadOrNamed(
      @ForAll Limit limit,
      @ForAll @Chars({'0', '1', '9', '.', '-', 'k', 'm', 's', '/', '=', '%'}) @StringLength(max = 6)
          String value) {
    try {
      assertTrue(Limits.DEFAULT.with(limit + "=" + value).get(limit).number() >= 0);
    } catch (IllegalArgumentException e) {
      assertTrue(e.getMessage().endsWith(limit + ": expected " + limit.validValues()));
    }
  }

  @Test
  void theManualHasEachLimitWithItsDefault() throws IOException {
    String manual = Files.readString(Path.of("../docs/operating/rendezvous.md"));
    for (Limit limit : Limit.values()) {
      String row = "| `%s` | %s |".formatted(limit, limit.defaultValue());
      assertTrue(manual.contains(row), row);
    }
  }

  @Test
  void anAllowanceRefillsAtItsRateUpToItsBurst() {
    AtomicLong now = new AtomicLong(-5);
    TokenBucket allowance = new TokenBucket(10, Duration.ofSeconds(2), now::get);
    LongSupplier drain = () -> Stream.generate(allowance::tryTake).takeWhile(got -> got).count();

    assertEquals(20, drain.getAsLong());
    now.addAndGet(550_000_000);
    assertEquals(5, drain.getAsLong());
    now.addAndGet(Duration.ofDays(1).toNanos());
    assertEquals(20, drain.getAsLong());
    assertEquals(500.0, (double) allowance.borrow(5).toMillis(), 1);
    assertEquals(600.0, (double) allowance.borrow(1).toMillis(), 1);
  }
}
