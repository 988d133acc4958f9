package io.weft.cli.forward;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Reads Linux's list of Unix sockets, to see a listener without connecting to it. */
final class UnixSocketTable {
  private static final Path TABLE = Path.of("/proc/net/unix");

  // The columns are Num, RefCount, Protocol, Flags, Type, St, Inode and Path. See proc_net(5).
  private static final int COLUMNS = 8;
  private static final int FLAGS = 3;
  private static final String ACCEPTS_CONNECTIONS = "00010000";

  private UnixSocketTable() {}

  /**
   * Returns whether a program listens on the socket file. It returns nothing if the file exists but
   * the list does not show it, as for a stale file, one bound under another name, or with no list.
   */
  static Optional<Boolean> listens(Path file) {
    if (!Files.exists(file)) {
      return Optional.of(false);
    }
    try {
      String table = new String(Files.readAllBytes(TABLE), StandardCharsets.UTF_8);
      return table
          .lines()
          .map(line -> line.split(" +", COLUMNS))
          .filter(row -> row.length == COLUMNS && row[COLUMNS - 1].equals(file.toString()))
          .map(row -> row[FLAGS].equals(ACCEPTS_CONNECTIONS))
          .reduce(Boolean::logicalOr);
    } catch (IOException noSuchList) {
      return Optional.empty();
    }
  }
}
