package io.weft.internal.files;

import io.weft.internal.text.Text;

/** Builds the error for a native library that cannot be loaded from the temporary folder. */
public final class NativeLibraryFolder {
  private NativeLibraryFolder() {}

  /** Explains a failure to load, and what to do about it. */
  public static String explain(LinkageError failure) {
    // The system's own words come last, after the name of a file that is gone by now.
    return explain(Text.reason(failure).lines().findFirst().orElse("").replaceFirst("^.*: ", ""));
  }

  public static String explain(String cause) {
    return "its native library for %s on %s cannot be loaded (%s); if %s is mounted noexec or is full, %s"
        .formatted(
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            cause,
            TemporaryFolder.path(),
            TemporaryFolder.ADVICE);
  }
}
