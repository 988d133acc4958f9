package io.weft.cli.jvm;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** The part of the command's class path that a user's program gets. */
public final class WeftClassPath {
  private WeftClassPath() {}

  /**
   * Omits unused adapters, picocli, the {@link CacheableJar}, and the command's jar, which would
   * replace the program's logger.
   */
  static List<Path> entries(List<MiddlewareAdapter> chosen) {
    Path own = location(WeftClassPath.class);
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> !entry.isEmpty())
        .map(entry -> Path.of(entry).toAbsolutePath())
        .filter(entry -> !String.valueOf(entry.getFileName()).startsWith("picocli-"))
        .filter(entry -> !CacheableJar.isCopy(entry))
        .filter(entry -> !same(own, entry))
        .filter(entry -> isWanted(entry, MiddlewareAdapter.ALL, chosen))
        .toList();
  }

  static boolean isWanted(Path entry, List<MiddlewareAdapter> all, List<MiddlewareAdapter> chosen) {
    return all.stream().noneMatch(adapter -> adapter.owns(entry))
        || chosen.stream().anyMatch(adapter -> adapter.owns(entry));
  }

  /**
   * Returns the jar or folder that holds a class. A class from the AOT cache of an installation
   * that was moved has no code source, so this looks for its file.
   */
  public static Path location(Class<?> type) {
    String file = type.getName().replace('.', '/') + ".class";
    String url = requireNonNull(type.getResource("/" + file), file).toString();
    String root = url.substring(0, url.length() - file.length());
    return Path.of(
        URI.create(root.startsWith("jar:") ? root.substring(4, root.length() - 2) : root));
  }

  private static boolean same(Path one, Path other) {
    try {
      return Files.isSameFile(one, other);
    } catch (IOException missing) {
      return false;
    }
  }
}
