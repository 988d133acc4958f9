package mpi;

import static mpi.Binding.OPEN_MPI;

import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keys with values, in the order in which they were first set. */
@SuppressWarnings("AvoidCommonTypeNames") // The bindings name it so.
public final class Info implements Freeable, Cloneable {
  private @Nullable Map<String, String> entries;

  public Info() {
    this(Map.of());
  }

  Info(@Nullable Map<String, String> entries) {
    this.entries =
        entries == null ? null : Collections.synchronizedMap(new LinkedHashMap<>(entries));
  }

  private Map<String, String> entries() {
    if (entries == null) {
      throw new Fault(ErrorClass.INFO, "the Info is null, or has been freed");
    }
    return entries;
  }

  /** Returns a copy of a call's hints, of which a null handle has none. */
  static Map<String, String> hints(@Nullable Info info) {
    return info == null || info.isNull() ? Map.of() : new LinkedHashMap<>(info.entries());
  }

  /** Parses the hint {@code timeout}. */
  static Optional<Duration> timeout(@Nullable Info info) {
    String seconds = hints(info).get("timeout");
    if (seconds != null && !seconds.matches("\\d{1,9}(\\.\\d{1,3})?")) {
      throw new Fault(
          ErrorClass.INFO_VALUE,
          Text.printable("the timeout is \"" + seconds + "\": expected seconds, as in 30 or 0.5"));
    }
    return Optional.ofNullable(seconds).map(text -> Duration.parse("PT" + text + "S"));
  }

  private static String checked(String text, int limit, ErrorClass error) {
    if (text == null || text.isEmpty() || text.length() > limit) {
      throw new Fault(
          error,
          "expected 1 to " + limit + " characters, not " + (text == null ? null : text.length()));
    }
    return text;
  }

  private static String key(String key) {
    return checked(key, MPI.MAX_INFO_KEY, ErrorClass.INFO_KEY);
  }

  public void set(String key, String value) {
    OPEN_MPI.run(() -> put(key, value));
  }

  void put(String key, String value) {
    entries().put(key(key), checked(value, MPI.MAX_INFO_VAL, ErrorClass.INFO_VALUE));
  }

  /** Returns a key's value, or null if it has none. */
  public @Nullable String get(String key) {
    return OPEN_MPI.get(() -> entries().get(key(key)));
  }

  /** Removes an entry, which must exist. */
  public void delete(String key) {
    try {
      if (entries().remove(key(key)) == null) {
        throw new Fault(ErrorClass.INFO_NOKEY, "the Info has no key " + Text.printable(key));
      }
    } catch (Fault fault) {
      throw OPEN_MPI.failed(fault);
    }
  }

  public int size() {
    return OPEN_MPI.get(() -> entries().size());
  }

  public String getKey(int i) {
    try {
      List<String> keys = List.copyOf(entries().keySet());
      if (i < 0 || i >= keys.size()) {
        throw new Fault(ErrorClass.ARG, "there is no key " + i + " among " + keys.size());
      }
      return keys.get(i);
    } catch (Fault fault) {
      throw OPEN_MPI.failed(fault);
    }
  }

  public Info dup() {
    return OPEN_MPI.get(() -> new Info(entries()));
  }

  @Override
  public Info clone() {
    return dup();
  }

  @Override
  public void free() {
    entries = null;
  }

  public boolean isNull() {
    return entries == null;
  }
}
