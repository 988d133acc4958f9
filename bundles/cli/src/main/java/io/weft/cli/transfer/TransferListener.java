package io.weft.cli.transfer;

import java.nio.file.Path;

/** Hears how a transfer goes, on the thread that runs it. */
public interface TransferListener {
  /** Ignores everything. */
  TransferListener NONE = new TransferListener() {};

  /** Tells how many of the files' bytes are done, each time that some have passed this end. */
  default void advanced(long doneBytes, long totalBytes) {}

  /** Tells how many are done, each time that a block matches what the receiver has already. */
  default void compared(long doneBytes, long totalBytes) {}

  /** Tells how many of the bytes that are done did not have to be sent. */
  default void reused(long bytes) {}

  /** Tells the sender, once, of an entry of which the receiver gets no faithful copy. */
  default void skipped(Path path, String reason) {}

  /** Reports a change to something that the receiver already had. The text starts with a verb. */
  default void warned(String warning) {}
}
