package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Checks that Java calls only what {@code libc.so.6} of glibc 2.28 has. A function that is newer,
 * or that was in libpthread, librt or libutil then, has a newer symbol version on this host.
 */
class LibcFunctionsTest {
  private static final int OLDEST_MINOR = 28;
  private static final Pattern QUOTED = Pattern.compile("\"([a-z_][a-z0-9_]*)\"");
  private static final Pattern CALLS_LIBC = Pattern.compile("Libc\\b|SystemCalls\\b|defaultLookup");
  private static final Pattern DEFAULT_VERSION =
      Pattern.compile("(?m) (\\w+)@@GLIBC_2\\.(\\d+)(\\.\\d+)?$");

  /**
   * Java's lookup also searches libdl. The callers of the others look first, and can do without.
   */
  private static final Set<String> ALLOWED =
      Set.of(
          "dlsym",
          "posix_spawn_file_actions_addchdir_np",
          "posix_spawn_file_actions_addclosefrom_np");

  private static Set<String> newerFunctions() throws Exception {
    String list = "nm -D --defined-only \"$(gcc -print-file-name=libc.so.6)\"";
    try (var nm = new WeftProcess(new ProcessBuilder("sh", "-c", list))) {
      return DEFAULT_VERSION
          .matcher(nm.assertExit(0).out())
          .results()
          .filter(symbol -> Integer.parseInt(symbol.group(2)) > OLDEST_MINOR)
          .map(symbol -> symbol.group(1))
          .collect(Collectors.toSet());
    }
  }

  private static Set<String> quotedNames() throws IOException {
    Set<String> names = new TreeSet<>();
    for (String top : List.of("framework-core", "components", "bundles")) {
      for (Path module : modules(Path.of(System.getProperty("weft.checkout"), top))) {
        for (Path file : javaFiles(module.resolve("src/main/java"))) {
          String source = Files.readString(file);
          if (CALLS_LIBC.matcher(source).find()) {
            QUOTED.matcher(source).results().forEach(name -> names.add(name.group(1)));
          }
        }
      }
    }
    return names;
  }

  private static List<Path> modules(Path folder) throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children.filter(child -> Files.isDirectory(child.resolve("src/main/java"))).toList();
    }
  }

  private static List<Path> javaFiles(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.toString().endsWith(".java")).toList();
    }
  }

  @Test
  void noneIsNewerThanGlibc228() throws Exception {
    Set<String> newer = newerFunctions();
    Set<String> used = quotedNames();
    assertTrue(newer.containsAll(List.of("pthread_spin_trylock", "fstat")), "a host before 2.34");
    assertTrue(used.containsAll(List.of("epoll_wait", "posix_spawnattr_init")), used::toString);

    used.retainAll(newer);
    used.removeAll(ALLOWED);

    assertEquals(Set.of(), used);
  }
}
