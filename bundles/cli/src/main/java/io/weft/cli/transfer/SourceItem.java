package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.cli.transfer.TransferMessage.Entry;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the sender's list. A file holds only its own name, since a list may have millions.
 */
final class SourceItem {
  final Entry entry;
  final FileStatus status;
  final List<SourceItem> children;

  /** Whether the receiver has it, or the user has been told why not. */
  boolean settled;

  boolean skipped;

  private final @Nullable SourceItem parent;

  /** The whole path of a folder or of what the user named, and else the last name. */
  private final Path location;

  SourceItem(@Nullable SourceItem parent, Path path, Entry entry, FileStatus status) {
    this.parent = parent;
    this.entry = entry;
    this.status = status;
    location = parent == null || entry.folder() ? path : Objects.requireNonNull(path.getFileName());
    children = entry.folder() ? new ArrayList<>() : List.of();
  }

  Path path() {
    return parent == null || entry.folder() ? location : parent.location.resolve(location);
  }

  /** Tells whether to follow a link, which is so only for a path that the user named. */
  boolean followsLink() {
    return parent == null;
  }

  LinkOption[] linkOptions() {
    return linkOptionsIn(parent);
  }

  static LinkOption[] linkOptionsIn(@Nullable SourceItem parent) {
    return parent == null ? new LinkOption[0] : new LinkOption[] {NOFOLLOW_LINKS};
  }

  /** Adds what this folder holds now, as far as it can be read. */
  void listInto(List<Path> paths) throws IOException {
    try (DirectoryStream<Path> found = Files.newDirectoryStream(location)) {
      found.forEach(paths::add);
    } catch (DirectoryIteratorException e) {
      throw new IOException("listing it failed", e);
    }
  }
}
