package io.weft.cli.transfer;

import java.nio.file.Path;

/** Receives a transfer's progress events, on the thread that runs the transfer. */
public interface TransferListener {
  /** Ignores everything. */
  TransferListener NONE = new TransferListener() {};

  /** Called each time that this end has copied more of the files' bytes. */
  default void advanced(long doneBytes, long totalBytes) {}

  /** Called each time that a block matches what the receiver already has. */
  default void compared(long doneBytes, long totalBytes) {}

  /** Reports how many of the completed bytes did not have to be sent. */
  default void reused(long bytes) {}

  /** Called at the sender, once for each entry that was not copied correctly. */
  default void skipped(Path path, String reason) {}

  /**
   * Reports a change to something that the receiver already had, or what its file system lacks. The
   * text starts with a verb.
   */
  default void warned(String warning) {}
}
