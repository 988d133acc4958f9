package io.weft.cli.transfer;

import java.nio.file.Path;

/** Hears how a transfer goes, on the thread that runs it. */
public interface Progress {
  /** Ignores everything. */
  Progress NONE = new Progress() {};

  /** Tells how many of the files' bytes have passed this end. */
  default void advanced(long doneBytes, long totalBytes) {}

  /**
   * Tells the sender of something in a folder that it leaves out.
   *
   * @param kind "symbolic link" or "special file"
   */
  default void skipped(Path path, String kind) {}
}
