package io.weft.rendezvous;

import io.weft.internal.text.Spelling;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.LimitValue;
import io.weft.spi.Quantities;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A configurable limit of a rendezvous, with its default and its valid range. */
public enum Limit {
  HANDSHAKES(Unit.COUNT, "1024", "1", "1000000"),
  HANDSHAKE_TIME(Unit.TIME, "10s", "1s", "1h"),
  NODES(Unit.COUNT, "32768", "1", "1000000"),
  NODES_PER_TICKET(Unit.COUNT, "16384", "1", "1000000"),
  /** At most 10 s, since a node that claims a name waits 15 s for its answer. */
  PROBE_TIME(Unit.TIME, "2s", "100ms", "10s"),
  /** At least two of a node's pings, and by default four. */
  SILENCE_TIME(Unit.TIME, "60s", "30s", "1h"),
  MESSAGE_SIZE(Unit.SIZE, "32k", "256", "32k"),
  MESSAGE_RATE(Unit.COUNT, "5000", "1", "1000000"),
  /** At least one message of any size. */
  QUEUE_SIZE(Unit.SIZE, "1m", "64k", "1g"),
  RELAYED_LINKS(Unit.COUNT, "4096", "0", "1000000"),
  RELAYED_LINKS_PER_TICKET(Unit.COUNT, "2048", "0", "1000000"),
  RELAY_WAIT(Unit.TIME, "30s", "1s", "1h"),
  RELAY_BANDWIDTH(Unit.BANDWIDTH, "none", "16k", "none"),
  RELAY_BANDWIDTH_PER_TICKET(Unit.BANDWIDTH, "none", "16k", "none");

  private enum Unit {
    COUNT("a whole number from %s to %s"),
    TIME("a time from %s to %s"),
    SIZE("a size from %s to %s"),
    BANDWIDTH("bytes a second, at least %s, or %s");

    final String range;

    Unit(String range) {
      this.range = range;
    }

    long read(String text) {
      return switch (this) {
        case COUNT -> Long.parseLong(text);
        case TIME -> Quantities.duration(text).toMillis();
        case SIZE -> Quantities.size(text);
        case BANDWIDTH ->
            text.equals("none")
                ? LimitValue.UNLIMITED
                : Quantities.size(text.replaceAll("/s$", ""));
      };
    }
  }

  private final Unit unit;
  private final String defaultValue;
  private final String least;
  private final String most;

  Limit(Unit unit, String defaultValue, String least, String most) {
    this.unit = unit;
    this.defaultValue = defaultValue;
    this.least = least;
    this.most = most;
  }

  /**
   * Returns the limit that {@link #toString} calls {@code name}.
   *
   * @throws IllegalArgumentException if there is none, with a list of those there are
   */
  public static Limit named(String name) {
    List<String> names = Stream.of(values()).map(Limit::toString).toList();
    if (!names.contains(name)) {
      String guess =
          Spelling.nearest(name, names).map(" (did you mean \"%s\"?)"::formatted).orElse("");
      throw new IllegalArgumentException(
          "unknown limit \"%s\"%s: expected one of %s"
              .formatted(Text.printable(name), guess, String.join(", ", names)));
    }
    return values()[names.indexOf(name)];
  }

  /** Returns its value when none is given, as a user would write it. */
  public String defaultValue() {
    return defaultValue;
  }

  public String validValues() {
    return unit.range.formatted(least, most);
  }

  /** Returns a count, bytes or milliseconds, or throws {@link IllegalArgumentException}. */
  long read(String text) {
    try {
      long value = unit.read(text);
      if (value >= unit.read(least) && value <= unit.read(most)) {
        return value;
      }
    } catch (IllegalArgumentException malformed) {
      // The valid range is more useful than the parser's message.
    }
    throw new IllegalArgumentException(
        "bad value \"%s\" for the limit %s: expected %s"
            .formatted(Text.printable(text), this, validValues()));
  }

  /** Returns its name on the command line, such as {@code nodes-per-ticket}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
