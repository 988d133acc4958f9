package io.weft.cli.shell;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a program's file as a shell does. */
public final class ProgramSearch {
  private ProgramSearch() {}

  /** Returns the first executable file of that name. A name with a slash is not searched for. */
  public static Optional<Path> find(String name, String searchPath) {
    try {
      return Stream.of((name.contains("/") ? "" : searchPath).split(":", -1))
          .map(folder -> Path.of(folder).resolve(name))
          .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
          .findFirst();
    } catch (InvalidPathException notInThisLocale) {
      return Optional.empty();
    }
  }
}
