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
    Path bin = Path.of(System.getProperty("weft.conda", ""), name, "bin").toAbsolutePath();
    assertTrue(Files.isDirectory(bin), () -> "no " + bin + ": see docs/internals/releasing.md");
    return "export PATH=" + Text.shellWord(bin.toString()) + ":$PATH\n";
  }
}
