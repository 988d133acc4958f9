package io.weft.internal.files;

import java.io.File;
import java.nio.file.Path;

/** Chooses the folder for temporary files. The JDK on Linux ignores {@code TMPDIR}. */
public final class TemporaryFolder {
  /** What an error tells the user to do about a folder that cannot be used. */
  public static final String ADVICE = "name another folder with TMPDIR or -Djava.io.tmpdir=FOLDER";

  private TemporaryFolder() {}

  /** Returns {@code java.io.tmpdir} if it was changed, else a writable TMPDIR, else /tmp. */
  public static Path path() {
    String property = System.getProperty("java.io.tmpdir");
    File variable = new File(System.getenv().getOrDefault("TMPDIR", ""));
    boolean usable = !variable.getPath().isEmpty() && variable.isDirectory() && variable.canWrite();
    return (property.equals("/tmp") && usable ? variable.toPath() : Path.of(property))
        .toAbsolutePath();
  }
}
