package io.weft.cli.jvm;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The AOT cache of MPI ranks. The JVM accepts a cache only if the class path begins with the jars
 * that it was made from, so those go ahead of the user's. They are Weft's own and Felix. The other
 * libraries stay behind, where a program can replace them.
 */
public final class RankCache {
  /** The system property that names the cache. The launcher script sets it. */
  public static final String PROPERTY = "weft.rankCache";

  /**
   * The adapters stay behind, since a program may offer the same services, and the compressors stay
   * with their libraries.
   */
  private static final Pattern CACHED_JAR =
      Pattern.compile(
          "(weft-(?!sockets-|corba-|grpc-|lab-|lz4-|zstd-)|org\\.apache\\.felix\\.framework-).*\\.jar");

  /**
   * Options with which the JVM would not start, or would drop this cache and the JDK's own archive
   * with it: another archive, an agent, changed modules, or another layout of objects.
   */
  private static final Pattern CONFLICTING_OPTION =
      Pattern.compile(
          "AOT(Cache|Mode|Configuration)|-Xshare|Shared(Archive|ClassList)|ArchiveClasses|DumpLoaded"
              + "|-javaagent|-agent(lib|path)|-Xrun|-Xbootclasspath|system\\.class\\.loader|(^|\\s)(@|-p\\s|--(?!enable-native-access[= ]ALL-UNNAMED))"
              + "|UseZGC|Compressed|CompactObject|ObjectAlignment|-Xmx(3[2-9]|[4-9]\\d|\\d{3,})[gG]");

  /** What a program may have too, and Felix's jar would then hide. */
  private static final List<String> FELIX_ENTRIES =
      List.of("default.properties", "org/osgi/framework/Bundle.class");

  private RankCache() {}

  /** Returns the class path from which the cache is made. */
  public static List<Path> classPath() {
    return classPath(WeftClassPath.entries(List.of()));
  }

  static List<Path> classPath(List<Path> library) {
    return library.stream()
        .filter(entry -> CACHED_JAR.matcher(String.valueOf(entry.getFileName())).matches())
        .toList();
  }

  /** Returns the cache, unless there is none or it does not suit the program and its options. */
  static Optional<String> usableBy(JavaArguments program, String chosenOptions) {
    return Optional.ofNullable(System.getProperty(PROPERTY))
        .filter(_ -> suits(program, chosenOptions));
  }

  static boolean suits(JavaArguments program, String chosenOptions) {
    // The launcher of source files adds modules.
    return !program.main().endsWith(".java")
        && !program.main().startsWith("-")
        && !CONFLICTING_OPTION.matcher(chosenOptions).find()
        && !hasFelixEntry(program.classPath());
  }

  /** The JVM would report a stale cache on standard output, which belongs to the program. */
  static List<String> options(String cache) {
    return List.of(
        "-XX:AOTCache=" + cache,
        "-Xlog:aot*=off,cds*=off",
        // The cache has no profiles, so the thread that would replay them is spared.
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:-AOTReplayTraining");
  }

  private static boolean hasFelixEntry(String classPath) {
    try {
      List<URL> urls = new ArrayList<>();
      for (String entry : classPath.split(File.pathSeparator, -1)) {
        for (File file : expand(new File(entry))) {
          urls.add(file.toURI().toURL());
        }
      }
      try (URLClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), null)) {
        return FELIX_ENTRIES.stream().anyMatch(name -> loader.findResource(name) != null);
      }
    } catch (IOException unknown) {
      return true;
    }
  }

  /** A star stands for the jars of its folder. */
  private static List<File> expand(File entry) {
    File[] jars =
        entry.getName().equals("*")
            ? entry
                .getAbsoluteFile()
                .getParentFile()
                .listFiles((_, name) -> name.matches("(?i).*\\.jar"))
            : null;
    return jars == null ? List.of(entry) : List.of(jars);
  }
}
