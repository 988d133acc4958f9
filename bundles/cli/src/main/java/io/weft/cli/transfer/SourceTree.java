package io.weft.cli.transfer;

import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.FileSelection.Root;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The list of files and folders to send, and the record of those that could not be sent. */
final class SourceTree {
  /** Is told of each item, a folder before its contents. */
  interface ItemListener {
    void listed(SourceItem item) throws IOException;
  }

  private record Top(Root root, SourceItem item) {}

  private final TransferListener progress;
  private final TransferChannel channel;
  private final List<SourceItem> items = new ArrayList<>();
  private final List<Top> tops = new ArrayList<>();
  private final Set<Path> skipped = new HashSet<>();

  /** The channel carries keep-alives during a long scan. */
  SourceTree(TransferListener progress, TransferChannel channel) {
    this.progress = progress;
    this.channel = channel;
  }

  /** Returns the list, with each folder before its contents. */
  List<SourceItem> items() {
    return items;
  }

  int skipped() {
    return skipped.size();
  }

  /** Takes the list from a scanner. */
  void fill(SourceScanner scanner, ItemListener listener) throws IOException {
    scanner.report(
        new SourceScanner.Visitor() {
          @Override
          public void found(Root root, SourceItem item) throws IOException {
            items.add(item);
            if (item.entry.depth() == 0) {
              tops.add(new Top(root, item));
            }
            listener.listed(item);
          }

          @Override
          public void unreadable(Path path, String reason) {
            skip(path, reason);
          }

          @Override
          public void unlistable(SourceItem folder, String reason) {
            skip(folder, reason);
          }

          @Override
          public void advanced() throws IOException {
            channel.keepAlive();
          }
        });
  }

  /** Reports entries that have appeared or changed since the scan, as their copies are stale. */
  void recheck() throws IOException {
    for (Top top : tops) {
      recheck(top.root, top.item);
    }
  }

  private void recheck(Root root, SourceItem item) throws IOException {
    channel.keepAlive();
    if (item.skipped || !unchanged(item) || !item.entry.folder()) {
      return;
    }
    Set<Path> known = new HashSet<>();
    for (SourceItem child : item.children) {
      known.add(child.path());
      recheck(root, child);
    }
    List<Path> present = new ArrayList<>();
    try {
      item.listInto(present);
    } catch (IOException e) {
      skip(item, FileErrors.reason(e));
    }
    for (Path child : present) {
      if (!known.contains(child) && !root.excludes(child, SourceItem.linkOptionsIn(item))) {
        skip(child, "it appeared during the transfer; send it again");
      }
    }
  }

  private boolean unchanged(SourceItem item) {
    try {
      FileStatus now = FileStatus.of(item.path(), item.linkOptions());
      // A folder's times change with entries that are excluded, too.
      if (item.entry.folder() ? now.mode() == item.status.mode() : now.sameAs(item.status)) {
        return true;
      }
      skip(item, SourceFile.CHANGED);
    } catch (NoSuchFileException removed) {
      // Its copy is stored, and nothing is left to lose.
    } catch (IOException e) {
      skip(item, FileErrors.reason(e));
    }
    return false;
  }

  /** Reports that an item was not copied correctly. */
  void skip(SourceItem item, String reason) {
    item.settled = true;
    item.skipped = true;
    skip(item.path(), reason);
  }

  private void skip(Path path, String reason) {
    if (skipped.add(path)) {
      progress.skipped(path, reason);
    }
  }
}
