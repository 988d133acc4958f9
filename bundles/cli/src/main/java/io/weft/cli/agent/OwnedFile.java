package io.weft.cli.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A file that this process holds open, and that another may delete or replace.
 *
 * @param key its device and inode, which are not reused while it is open
 */
record OwnedFile(Path path, @Nullable Object key) {
  static OwnedFile at(Path path) throws IOException {
    return new OwnedFile(
        path,
        Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS).fileKey());
  }

  /** Tells whether its name still leads to it. */
  boolean isInPlace() {
    try {
      return Objects.equals(key, at(path).key);
    } catch (IOException deleted) {
      return false;
    }
  }

  /** Deletes it, but not a file that has replaced it. */
  void delete() {
    try {
      if (isInPlace()) {
        Files.delete(path);
      }
    } catch (IOException e) {
      // The next agent reuses or replaces it.
    }
  }
}
