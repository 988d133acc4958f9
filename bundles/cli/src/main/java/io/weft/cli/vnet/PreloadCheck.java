package io.weft.cli.vnet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cli.shell.ProgramSearch;
import io.weft.internal.files.UnixFile;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Finds out whether a program would bypass the shim. */
public final class PreloadCheck {
  /** Linux follows no more interpreters, and reads no more of a script's first line. */
  private static final int MAX_INTERPRETERS = 5;

  private static final int MAX_LINE_BYTES = 256;
  private static final int SETUID = 0b100_000_000_000;
  private static final int SETGID_AND_GROUP_EXECUTE = 0b010_000_001_000;

  private PreloadCheck() {}

  /** Returns a warning if the program, or the interpreter of a script, will not use the shim. */
  public static Optional<String> warning(Path program) {
    return warning(program, Objects.requireNonNullElse(System.getenv("PATH"), ""));
  }

  static Optional<String> warning(Path program, String searchPath) {
    try {
      Path file = program;
      for (int i = 0; i <= MAX_INTERPRETERS; i++) {
        Optional<Path> interpreter = interpreter(file, searchPath);
        if (interpreter.isEmpty()) {
          String subject = i == 0 ? file.toString() : file + ", which runs " + program + ",";
          return problem(file).map(problem -> describe(subject, problem));
        }
        file = interpreter.get();
      }
    } catch (IOException | InvalidPathException reportedWhenItIsStarted) {
      // Fall through: a file that cannot be examined gets no warning.
    }
    return Optional.empty();
  }

  private static String describe(String subject, String problem) {
    return Text.printable(
        "%s %s, so it cannot reach virtual addresses or offer its ports; use weft proxy, weft forward or weft expose for it"
            .formatted(subject, problem));
  }

  /** Looks through {@code #!/usr/bin/env PROGRAM}. */
  private static Optional<Path> interpreter(Path file, String searchPath) throws IOException {
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      return Optional.empty();
    }
    String start;
    try (InputStream in = Files.newInputStream(file)) {
      start = new String(in.readNBytes(MAX_LINE_BYTES), UTF_8);
    }
    if (!start.startsWith("#!")) {
      return Optional.empty();
    }
    List<String> words = List.of(start.substring(2).split("\n", 2)[0].strip().split("\\s+", -1));
    Path named = Path.of(words.getFirst());
    if (!named.endsWith("env")) {
      return Optional.of(named);
    }
    return words.stream()
        .skip(1)
        .filter(word -> !word.startsWith("-") && !word.contains("="))
        .findFirst()
        .flatMap(word -> ProgramSearch.find(word, searchPath))
        .or(() -> Optional.of(named));
  }

  private static Optional<String> problem(Path file) throws IOException {
    UnixFile stat = UnixFile.of(file).filter(UnixFile::isRegular).orElse(null);
    if (stat == null) {
      return Optional.empty();
    }
    if ((stat.mode() & SETUID) != 0 && !stat.isOwn()) {
      return Optional.of("is setuid");
    }
    if ((stat.mode() & SETGID_AND_GROUP_EXECUTE) == SETGID_AND_GROUP_EXECUTE
        && UnixFile.of(Path.of("/proc/self")).filter(own -> own.gid() != stat.gid()).isPresent()) {
      return Optional.of("is setgid");
    }
    ElfFile elf = ElfFile.read(file).orElse(null);
    // The dynamic loader names no loader, and preloads all the same.
    if (elf == null || String.valueOf(file.getFileName()).startsWith("ld-linux")) {
      return Optional.empty();
    }
    if (!elf.matchesThisProcess()) {
      return Optional.of("is built for another processor");
    }
    if (!elf.dynamic()) {
      return Optional.of("is statically linked");
    }
    return elf.go()
        ? Optional.of("is a Go program, which bypasses the C library")
        : Optional.empty();
  }
}
