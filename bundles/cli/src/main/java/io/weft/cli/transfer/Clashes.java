package io.weft.cli.transfer;

import io.weft.cli.transfer.Message.Entry;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * What a receiver does with a file that has the name of one that is sent.
 *
 * @param overwrite whether it may be replaced
 * @param allowedMode if so, the permission bits that the umask lets a new file have
 */
record Clashes(boolean overwrite, int allowedMode) {
  /** Tells whether the file would stand for the entry, if its contents turn out to be the same. */
  boolean mayStandFor(Entry entry, BasicFileAttributes file) {
    if (file.size() != entry.size()) {
      return false;
    }
    // A file that may be replaced is to end with the entry's time and permissions.
    return !overwrite
        || (file.lastModifiedTime().toInstant().getEpochSecond()
                == Math.floorDiv(entry.modifiedNanos(), 1_000_000_000)
            && Modes.of(file) == ((entry.mode() | Modes.OWNER_READ) & allowedMode));
  }
}
