package io.weft.rendezvous;

import io.weft.rendezvous.connection.LimitValue;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** The value of each {@link Limit} of one rendezvous. It is immutable. */
public final class Limits {
  /** The limits of a rendezvous that is given none. */
  public static final Limits DEFAULT = defaults();

  private final Map<Limit, LimitValue> values;

  private Limits(Map<Limit, LimitValue> values) {
    this.values = values;
  }

  private static Limits defaults() {
    Limits limits = new Limits(new EnumMap<>(Limit.class));
    for (Limit limit : Limit.values()) {
      limits = limits.with(limit, limit.defaultValue());
    }
    return limits;
  }

  /**
   * Returns a copy with one setting such as {@code nodes-per-ticket=100}.
   *
   * @throws IllegalArgumentException for a bad name or value, with what is valid
   */
  public Limits with(String setting) {
    String[] parts = setting.split("=", 2);
    return with(Limit.named(parts[0].strip()), parts.length > 1 ? parts[1] : "");
  }

  /**
   * Returns a copy in which {@code limit} has a value such as {@code 100}, {@code 5s} or {@code
   * 8m}.
   *
   * @throws IllegalArgumentException for a bad value, with what is valid
   */
  public Limits with(Limit limit, String value) {
    String text = value.strip();
    return with(limit, limit.read(text), text);
  }

  /** Sets a time without checking its range, for tests. */
  Limits with(Limit limit, Duration time) {
    return with(limit, time.toMillis(), time.toMillis() + "ms");
  }

  private Limits with(Limit limit, long number, String text) {
    Map<Limit, LimitValue> copy = new EnumMap<>(values);
    copy.put(limit, new LimitValue(limit.toString(), number, text));
    return new Limits(copy);
  }

  LimitValue get(Limit limit) {
    return Objects.requireNonNull(values.get(limit));
  }
}
