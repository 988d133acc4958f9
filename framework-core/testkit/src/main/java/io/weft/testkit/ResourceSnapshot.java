package io.weft.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The threads, descriptors and shared mappings of this process at one moment, a line for each. */
public final class ResourceSnapshot {
  private static final Pattern THREAD = Pattern.compile("#\\d+ \"(.*)\"( virtual)?");
  private static final Pattern LASTING_THREAD =
      Pattern.compile(
          "ForkJoinPool(-\\d+|\\.commonPool)-.*|VirtualThread-.*|(Read|Write)-(Poller|Updater)"
              + "|MasterPoller|process reaper.*|Attach Listener|Cleaner-\\d+|junit-.*|surefire-.*");

  /** The JDK keeps one descriptor for each of these from its first use on. */
  private static final Pattern LASTING_FILE = Pattern.compile(".*\\.jar|/dev/u?random");

  private static final Pattern SHARED_MEMORY = Pattern.compile("/dev/shm/.*|/memfd:.*");

  static {
    openJdkDescriptors();
  }

  private final List<String> items;

  private ResourceSnapshot(List<String> items) {
    this.items = items;
  }

  /** Takes a snapshot, leaving out what the JDK keeps permanently once it has used it. */
  public static ResourceSnapshot now() {
    try {
      long pid = ProcessHandle.current().pid();
      List<String> items = threads();
      Set<String> excused = new HashSet<>();
      for (String target : descriptors(pid)) {
        boolean lasting = LASTING_FILE.matcher(target).matches() && excused.add(target);
        // The JVM looks into /proc and /sys for a moment now and then, as this class does.
        if (!lasting && !target.startsWith("/proc/") && !target.startsWith("/sys/")) {
          items.add("descriptor " + target);
        }
      }
      sharedMappings(pid).forEach(file -> items.add("mapping " + file));
      return new ResourceSnapshot(items);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the lines, which start with "thread", "descriptor" or "mapping". */
  public List<String> items() {
    return List.copyOf(items);
  }

  /** Returns what is held here and was not held then. */
  List<String> beyond(ResourceSnapshot then) {
    List<String> added = new ArrayList<>(items);
    then.items.forEach(added::remove);
    return added;
  }

  /** Returns the files in {@code /dev/shm} that a process has open or mapped, or that name it. */
  static Set<Path> sharedMemoryFiles(long pid) throws IOException {
    Set<Path> files = new HashSet<>();
    Stream.concat(descriptors(pid).stream(), sharedMappings(pid).stream())
        .filter(file -> file.startsWith("/dev/shm/"))
        .forEach(file -> files.add(Path.of(file)));
    Path folder = Path.of("/dev/shm");
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> named = Files.newDirectoryStream(folder, "weft-*-" + pid + "-*")) {
        named.forEach(files::add);
      }
    }
    return files;
  }

  /** A thread dump is the only list that has the virtual threads too. */
  private static List<String> threads() throws IOException {
    Path folder = Files.createTempDirectory("weft-threads").toAbsolutePath();
    Path dump = folder.resolve("dump");
    try {
      ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
          .dumpThreads(dump.toString(), ThreadDumpFormat.TEXT_PLAIN);
      List<String> threads = new ArrayList<>();
      for (String line : Files.readAllLines(dump)) {
        Matcher thread = THREAD.matcher(line);
        if (thread.lookingAt() && !LASTING_THREAD.matcher(thread.group(1)).matches()) {
          threads.add("thread " + thread.group());
        }
      }
      return threads;
    } finally {
      Files.deleteIfExists(dump);
      Files.delete(folder);
    }
  }

  private static List<String> descriptors(long pid) throws IOException {
    Path folder = Path.of("/proc/" + pid + "/fd");
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> links = Files.list(folder)) {
      return links.flatMap(ResourceSnapshot::target).toList();
    }
  }

  private static Stream<String> target(Path link) {
    try {
      return Stream.of(Files.readSymbolicLink(link).toString());
    } catch (IOException closedMeanwhile) {
      return Stream.empty();
    }
  }

  private static List<String> sharedMappings(long pid) throws IOException {
    Path maps = Path.of("/proc/" + pid + "/maps");
    if (!Files.exists(maps)) {
      return List.of();
    }
    return new String(Files.readAllBytes(maps), UTF_8)
        .lines()
        .map(line -> line.substring(Math.max(0, line.indexOf('/'))))
        .filter(SHARED_MEMORY.asMatchPredicate())
        .toList();
  }

  /**
   * The JDK opens descriptors for good at the first socket, and when a virtual thread first waits
   * on one. They look like leaked ones, so they must be there before the first count.
   */
  private static void openJdkDescriptors() {
    try {
      SocketChannel.open().close();
      Class.forName("sun.nio.ch.Poller");
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException("cannot start this JDK's sockets", e);
    }
  }
}
