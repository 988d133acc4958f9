package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds the conda-forge packages of a {@link ReleaseCheck}, in the folder {@code weft.conda}. */
public final class CondaEnvironment {
  private CondaEnvironment() {}

  /** Returns the line of a shell script that puts a package's programs first on the path. */
  public static String activate(String name) {
    return "export PATH=" + Text.shellWord(prefix(name).resolve("bin").toString()) + ":$PATH\n";
  }

  /** Returns the folder in which a package is installed. */
  public static Path prefix(String name) {
    Path prefix = Path.of(System.getProperty("weft.conda", ""), name).toAbsolutePath();
    assertTrue(
        Files.isDirectory(prefix), () -> "no " + prefix + ": see docs/internals/releasing.md");
    return prefix;
  }
}
