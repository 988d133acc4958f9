package io.weft.soak;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Counts events by name, for any number of threads, and passes them between processes. */
final class EventCounts {
  static final String WRONG = "wrong";
  static final String FAILED = "failed";
  static final String DONE = "done";
  static final String BYTES = "bytes";

  private final Map<String, Long> counts = new ConcurrentSkipListMap<>();

  void add(String name, long count) {
    counts.merge(name, count, Long::sum);
  }

  long get(String name) {
    return counts.getOrDefault(name, 0L);
  }

  List<String> names() {
    return List.copyOf(counts.keySet());
  }

  /** Adds what another's {@link #toString} gave. */
  EventCounts addAll(String line) {
    Matcher entry = Pattern.compile("([^ ,]+) (\\d+)").matcher(line);
    while (entry.find()) {
      add(entry.group(1), Long.parseLong(entry.group(2)));
    }
    return this;
  }

  @Override
  public String toString() {
    return counts.entrySet().stream()
        .map(entry -> entry.getKey() + " " + entry.getValue())
        .collect(Collectors.joining(", "));
  }
}
