package io.weft.sockets;

import static java.util.Map.entry;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketOptions;
import java.net.StandardSocketOptions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The options of one socket. On the grid only the timeout and the linger time have an effect. */
final class SocketOptionTable {
  private static final int BUFFER_BYTES = 64 * 1024;

  /** The JDK names this one only by its number. */
  static final SocketOption<Boolean> OOB_INLINE = new Flag("SO_OOBINLINE", Boolean.class);

  private static final Map<Integer, SocketOption<?>> BY_NUMBER =
      Map.of(
          SocketOptions.TCP_NODELAY, StandardSocketOptions.TCP_NODELAY,
          SocketOptions.SO_KEEPALIVE, StandardSocketOptions.SO_KEEPALIVE,
          SocketOptions.SO_REUSEADDR, StandardSocketOptions.SO_REUSEADDR,
          SocketOptions.SO_REUSEPORT, StandardSocketOptions.SO_REUSEPORT,
          SocketOptions.SO_SNDBUF, StandardSocketOptions.SO_SNDBUF,
          SocketOptions.SO_RCVBUF, StandardSocketOptions.SO_RCVBUF,
          SocketOptions.SO_LINGER, StandardSocketOptions.SO_LINGER,
          SocketOptions.IP_TOS, StandardSocketOptions.IP_TOS,
          SocketOptions.SO_OOBINLINE, OOB_INLINE);

  /** The highest values that Linux takes for the keep-alive's options. The lowest are 1. */
  private static final Map<SocketOption<?>, Integer> KEEP_ALIVE_LIMITS =
      Map.of(
          ExtendedSocketOptions.TCP_KEEPIDLE, 32_767,
          ExtendedSocketOptions.TCP_KEEPINTERVAL, 32_767,
          ExtendedSocketOptions.TCP_KEEPCOUNT, 127);

  private static final Map<SocketOption<?>, Object> CLIENT =
      withExtended(
          Map.ofEntries(
              entry(StandardSocketOptions.TCP_NODELAY, false),
              entry(StandardSocketOptions.SO_KEEPALIVE, false),
              entry(StandardSocketOptions.SO_REUSEADDR, false),
              entry(StandardSocketOptions.SO_REUSEPORT, false),
              entry(StandardSocketOptions.SO_SNDBUF, BUFFER_BYTES),
              entry(StandardSocketOptions.SO_RCVBUF, BUFFER_BYTES),
              entry(StandardSocketOptions.SO_LINGER, -1),
              entry(StandardSocketOptions.IP_TOS, 0),
              entry(OOB_INLINE, false)));

  private static final Map<SocketOption<?>, Object> SERVER =
      withExtended(
          Map.ofEntries(
              entry(StandardSocketOptions.SO_REUSEADDR, true),
              entry(StandardSocketOptions.SO_REUSEPORT, false),
              entry(StandardSocketOptions.SO_RCVBUF, BUFFER_BYTES),
              entry(StandardSocketOptions.IP_TOS, 0)));

  /** A TCP socket to which the options are applied. */
  interface Delegate {
    <T> void set(SocketOption<T> option, T value) throws IOException;
  }

  private record Flag(String name, Class<Boolean> type) implements SocketOption<Boolean> {}

  private final Map<SocketOption<?>, Object> defaults;
  private final Map<SocketOption<?>, Object> chosen = new HashMap<>(); // guarded by this
  private @Nullable Delegate delegate; // guarded by this
  private volatile int timeoutMillis;

  SocketOptionTable(boolean server) {
    defaults = server ? SERVER : CLIENT;
  }

  /** Adds the options of {@code jdk.net} that the JDK's TCP sockets have on this system. */
  private static Map<SocketOption<?>, Object> withExtended(Map<SocketOption<?>, Object> standard) {
    Map<SocketOption<?>, Object> all = new HashMap<>(standard);
    all.put(ExtendedSocketOptions.TCP_KEEPIDLE, 7200);
    all.put(ExtendedSocketOptions.TCP_KEEPINTERVAL, 75);
    all.put(ExtendedSocketOptions.TCP_KEEPCOUNT, 9);
    if ("Linux".equals(System.getProperty("os.name"))) {
      all.put(ExtendedSocketOptions.TCP_QUICKACK, true);
      all.put(ExtendedSocketOptions.SO_INCOMING_NAPI_ID, 0);
    }
    return Map.copyOf(all);
  }

  Set<SocketOption<?>> supported() {
    Set<SocketOption<?>> names = new HashSet<>(defaults.keySet());
    names.remove(OOB_INLINE);
    return names;
  }

  int timeoutMillis() {
    return timeoutMillis;
  }

  /** Applies the options that have been set, and all later ones, to a TCP socket. */
  synchronized void delegateTo(Delegate tcp) throws IOException {
    for (var entry : chosen.entrySet()) {
      pass(tcp, entry.getKey(), entry.getValue());
    }
    delegate = tcp;
  }

  private static <T> void pass(Delegate tcp, SocketOption<T> option, Object value)
      throws IOException {
    tcp.set(option, option.type().cast(value));
  }

  synchronized <T> T get(SocketOption<T> option) {
    return option.type().cast(chosen.getOrDefault(option, defaultOf(option)));
  }

  synchronized void set(SocketOption<?> option, Object value) throws IOException {
    if (!defaultOf(option).getClass().isInstance(value) || !inRange(option, value)) {
      throw new IllegalArgumentException("Invalid value '" + value + "' for " + option.name());
    }
    if (option.equals(ExtendedSocketOptions.SO_INCOMING_NAPI_ID)) {
      throw new UnsupportedOperationException("'" + option + "' can only be read");
    }
    Integer limit = KEEP_ALIVE_LIMITS.get(option);
    if (limit != null && value instanceof Integer number && (number < 1 || number > limit)) {
      throw new SocketException(option.name() + " takes 1 to " + limit + ", not " + number);
    }
    if (delegate != null) {
      pass(delegate, option, value);
    }
    chosen.put(option, value);
  }

  private static boolean inRange(SocketOption<?> option, Object value) {
    return !(value instanceof Integer number)
        || option.equals(StandardSocketOptions.SO_LINGER)
        || KEEP_ALIVE_LIMITS.containsKey(option)
        || (number >= 0 && (number <= 0xff || !option.equals(StandardSocketOptions.IP_TOS)));
  }

  private Object defaultOf(SocketOption<?> option) {
    Object value = defaults.get(option);
    if (value == null) {
      throw new UnsupportedOperationException("'" + option + "' not supported");
    }
    return value;
  }

  Object get(int number) throws SocketException {
    return number == SocketOptions.SO_TIMEOUT ? timeoutMillis : get(named(number));
  }

  void set(int number, Object value) throws SocketException {
    if (number == SocketOptions.SO_TIMEOUT) {
      timeoutMillis = (Integer) value;
      return;
    }
    try {
      set(
          named(number),
          number == SocketOptions.SO_LINGER && value instanceof Boolean ? -1 : value);
    } catch (IOException e) {
      throw new SocketException(e.getMessage(), e);
    }
  }

  private static SocketOption<?> named(int number) throws SocketException {
    SocketOption<?> option = BY_NUMBER.get(number);
    if (option == null) {
      throw new SocketException("Unknown option " + number);
    }
    return option;
  }
}
