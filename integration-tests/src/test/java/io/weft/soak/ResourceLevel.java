package io.weft.soak;

import io.weft.testkit.ResourceSnapshot;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.ObjectName;

/** What a process holds when it rests, and how far that may be above its start. */
final class ResourceLevel {
  /**
   * The JVM goes on compiling and loading, so its memory is not the same to the byte. Over 100,000
   * connections, the heap's slack is 21 bytes for each.
   */
  private static final Map<String, Long> SLACK =
      Map.of("heap-KiB", 2048L, "buffers-KiB", 2048L, "resident-KiB", 65_536L);

  private static final List<String> COUNTED = List.of("thread", "descriptor", "mapping");

  private ResourceLevel() {}

  /** Measures this process, after a collection. */
  static EventCounts now() throws IOException {
    EventCounts level = new EventCounts();
    diagnose("gcRun");
    level.add("heap-KiB", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10);
    for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
      level.add("buffers-KiB", pool.getMemoryUsed() >> 10);
    }
    List<String> items = ResourceSnapshot.now().items();
    for (String kind : COUNTED) {
      level.add(kind + "s", items.stream().filter(item -> item.startsWith(kind)).count());
    }
    diagnose("systemTrimNativeHeap");
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith("RssAnon:")) {
        level.add("resident-KiB", Long.parseLong(line.replaceAll("\\D", "")));
      }
    }
    return level;
  }

  /** Returns a line for each figure that is too far above its start. */
  static List<String> excess(EventCounts start, EventCounts end) {
    return end.names().stream()
        .filter(name -> end.get(name) > start.get(name) + SLACK.getOrDefault(name, 0L))
        .map(name -> name + " rose from " + start.get(name) + " to " + end.get(name))
        .toList();
  }

  /** Runs a command of {@code jcmd}. */
  static String diagnose(String command) throws IOException {
    try {
      ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      return String.valueOf(
          ManagementFactory.getPlatformMBeanServer().invoke(commands, command, null, null));
    } catch (JMException e) {
      throw new IOException("the JVM cannot do " + command, e);
    }
  }
}
