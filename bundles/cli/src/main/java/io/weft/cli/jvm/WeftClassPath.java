package io.weft.cli.jvm;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine;

/** The part of the command's class path that a user's program gets. */
final class WeftClassPath {
  private WeftClassPath() {}

  /** Omits unused adapters, and the command's jar, which would replace the program's logger. */
  static String classPath(List<MiddlewareAdapter> chosen) {
    List<Path> own = List.of(location(WeftClassPath.class), location(CommandLine.class));
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> !entry.isEmpty())
        .map(entry -> Path.of(entry).toAbsolutePath())
        .filter(entry -> own.stream().noneMatch(path -> same(path, entry)))
        .filter(entry -> isWanted(entry, MiddlewareAdapter.ALL, chosen))
        .map(Path::toString)
        .collect(Collectors.joining(File.pathSeparator));
  }

  static boolean isWanted(Path entry, List<MiddlewareAdapter> all, List<MiddlewareAdapter> chosen) {
    return all.stream().noneMatch(adapter -> adapter.owns(entry))
        || chosen.stream().anyMatch(adapter -> adapter.owns(entry));
  }

  static Path location(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }

  private static boolean same(Path one, Path other) {
    try {
      return Files.isSameFile(one, other);
    } catch (IOException missing) {
      return false;
    }
  }
}
