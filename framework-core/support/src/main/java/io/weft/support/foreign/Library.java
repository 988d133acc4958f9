package io.weft.support.foreign;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A shared library of the system. It is loaded on first use, and never unloaded. */
public final class Library {
  private static final Set<String> PROCESSORS = Set.of("amd64", "aarch64");
  private static final Path LOADER_CACHE = Path.of("/etc/ld.so.cache");

  private final String file;
  private final String debianPackage;
  private final List<Variable> variables;
  private @Nullable SymbolLookup symbols;

  /**
   * Declares a library, without loading it.
   *
   * @param variables what it finds in the environment as it is loaded, and during {@link #setUp}
   */
  public Library(String file, String debianPackage, Variable... variables) {
    this.file = file;
    this.debianPackage = debianPackage;
    this.variables = List.of(variables);
  }

  /** Says why Weft's bindings do not fit this system, if they do not. */
  public static Optional<String> whyUnsupported() {
    return "Linux".equals(System.getProperty("os.name"))
            && PROCESSORS.contains(System.getProperty("os.arch"))
        ? Optional.empty()
        : Optional.of("it needs Linux on x86-64 or AArch64");
  }

  /** Looks for the library without loading it, which can take a third of a second. */
  public Optional<String> whyAbsent() {
    return whyUnsupported().or(this::whyNotFound);
  }

  private Optional<String> whyNotFound() {
    return onSearchPath() || inLoaderCache()
        ? Optional.empty()
        : Optional.of(
            "%s was not found; install it (%s on Debian) or add its folder to LD_LIBRARY_PATH"
                .formatted(file, debianPackage));
  }

  private boolean onSearchPath() {
    String path = Objects.requireNonNullElse(System.getenv("LD_LIBRARY_PATH"), "");
    return Stream.of(path.split(":", -1))
        .anyMatch(folder -> !folder.isEmpty() && new File(folder, file).exists());
  }

  private boolean inLoaderCache() {
    try {
      return Files.readString(LOADER_CACHE, StandardCharsets.ISO_8859_1).contains(file + '\0');
    } catch (IOException noCache) {
      return Stream.of("/usr/lib", "/usr/lib64", "/usr/local/lib")
          .anyMatch(folder -> new File(folder, file).exists());
    }
  }

  /**
   * Calls a function that may read the library's variables or install signal handlers. The
   * environment and the JVM's handlers are restored afterwards.
   */
  public long setUp(Function function, long... arguments) {
    return guard(() -> function.attempt(arguments).value());
  }

  private <T> T guard(Supplier<T> call) {
    return SignalHandlers.guard(() -> ProcessEnvironment.with(variables, call));
  }

  /** Returns one of its functions. */
  @SuppressWarnings("restricted")
  public synchronized Function function(String name) throws IOException {
    if (symbols == null) {
      try {
        symbols = guard(() -> SymbolLookup.libraryLookup(file, Arena.global()));
      } catch (IllegalArgumentException e) {
        throw new IOException(file + " cannot be loaded; \"ldd\" shows what it lacks", e);
      }
    }
    return new Function(
        symbols
            .find(name)
            .orElseThrow(() -> new IOException(file + " has no " + name + "; upgrade it")));
  }
}
