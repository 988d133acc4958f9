package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.FileSelection.Root;
import io.weft.cli.transfer.FileStatus.Identity;
import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.cli.transfer.TransferMessage.Kind;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Scans the files and folders to send, and records those that could not be sent. */
final class SourceTree {
  /** Visits each item, a folder before its contents. */
  interface Visitor {
    void visit(Item item) throws IOException;
  }

  /** One entry of the list. It holds only its own name, since a list may have millions. */
  static final class Item {
    final Entry entry;
    final FileStatus status;

    /** Whether the receiver has it, or the user has been told why not. */
    boolean settled;

    private final @Nullable Item parent;
    private final Path name;
    private final List<Item> children;
    private boolean skipped;

    private Item(@Nullable Item parent, Path name, Entry entry, FileStatus status) {
      this.parent = parent;
      this.name = name;
      this.entry = entry;
      this.status = status;
      children = entry.folder() ? new ArrayList<>() : List.of();
    }

    Path path() {
      return parent == null ? name : parent.path().resolve(name);
    }

    /** Returns whether to follow a link, which is so only for a path that the user named. */
    LinkOption[] linkOptions() {
      return SourceTree.linkOptions(parent);
    }
  }

  private final FileSelection selection;
  private final TransferListener progress;
  private final TransferChannel channel;
  private final List<Item> items = new ArrayList<>();
  private final Map<Root, Item> tops = new LinkedHashMap<>();
  private final Map<Identity, Item> firstNames = new HashMap<>();
  private final Set<Path> skipped = new HashSet<>();

  /** The channel carries keep-alives during a long scan. */
  SourceTree(FileSelection selection, TransferListener progress, TransferChannel channel) {
    this.selection = selection;
    this.progress = progress;
    this.channel = channel;
  }

  /** Returns the list, with each folder before its contents. */
  List<Item> items() {
    return items;
  }

  int skipped() {
    return skipped.size();
  }

  void scan(Visitor visitor) throws IOException {
    for (Root root : selection.roots()) {
      scan(root, null, root.path(), visitor);
    }
  }

  private void scan(Root root, @Nullable Item parent, Path path, Visitor visitor)
      throws IOException {
    channel.keepAlive();
    if (excluded(root, parent, path)) {
      return;
    }
    Item item;
    try {
      item = describe(root, parent, path);
    } catch (IOException e) {
      skip(path, FileErrors.reason(e));
      return;
    }
    items.add(item);
    if (parent == null) {
      tops.put(root, item);
    } else {
      parent.children.add(item);
    }
    visitor.visit(item);
    for (Path child : list(item)) {
      scan(root, item, child, visitor);
    }
  }

  private static boolean excluded(Root root, @Nullable Item parent, Path path) {
    return root.excludes(path, true)
        && (root.excludes(path, false) || Files.isDirectory(path, linkOptions(parent)));
  }

  private static LinkOption[] linkOptions(@Nullable Item parent) {
    return parent == null ? new LinkOption[0] : new LinkOption[] {NOFOLLOW_LINKS};
  }

  private Item describe(Root root, @Nullable Item parent, Path path) throws IOException {
    FileStatus status = FileStatus.of(path, linkOptions(parent));
    FileName name = parent == null ? root.name() : FileName.of(path);
    int depth = parent == null ? 0 : parent.entry.depth() + 1;
    Optional<String> problem = name.problem();
    if (problem.isPresent()) {
      throw new IOException("it " + problem.get());
    }
    if (depth > Entry.MAX_DEPTH) {
      throw new IOException("it lies more than " + Entry.MAX_DEPTH + " folders deep");
    }
    boolean linked = status.isFile() && status.links() > 1;
    Item first = linked ? firstNames.get(status.identity()) : null;
    // Some file systems reuse inode numbers, so all else must be equal too.
    Entry entry =
        first != null && first.status.equals(status)
            ? first.entry.hardLink(depth, name)
            : entry(depth, name, path, status, linked ? items.size() + 1 : 0);
    Item item =
        new Item(
            parent, parent == null ? path : path.getName(path.getNameCount() - 1), entry, status);
    if (linked && entry.kind() == Kind.FILE) {
      firstNames.put(status.identity(), item);
    }
    return item;
  }

  private static Entry entry(int depth, FileName name, Path path, FileStatus status, long linkId)
      throws IOException {
    long modified = status.modifiedNanos();
    if (status.isSymlink()) {
      FileName target = FileName.of(PathBytes.of(Files.readSymbolicLink(path)));
      return new Entry(depth, name, Kind.SYMLINK, 0, 0, 0, "", modified, 0, 0, target);
    }
    if (!status.isFile() && !status.isFolder()) {
      throw new IOException("it is a " + status.typeName());
    }
    long size = status.isFile() ? status.size() : 0;
    long allocated = size > Extents.BLOCK_BYTES ? LinuxFiles.allocatedBytes(path).orElse(0) : size;
    return new Entry(
        depth,
        name,
        status.isFile() ? Kind.FILE : Kind.FOLDER,
        size,
        Math.min(size, allocated),
        Permissions.ofSource(path, status),
        Permissions.groupName(path, status),
        modified,
        linkId,
        status.stamp(),
        Entry.NO_TARGET);
  }

  /** Returns what a folder holds now, as far as it can be read, and nothing for other items. */
  private List<Path> list(Item item) {
    List<Path> paths = new ArrayList<>();
    if (item.entry.folder()) {
      try (DirectoryStream<Path> children = Files.newDirectoryStream(item.path())) {
        children.forEach(paths::add);
      } catch (IOException e) {
        skip(item, FileErrors.reason(e));
      } catch (DirectoryIteratorException e) {
        skip(item, "listing it failed");
      }
    }
    return paths;
  }

  /** Reports entries that have appeared or changed since the scan, as their copies are stale. */
  void recheck() throws IOException {
    for (var top : tops.entrySet()) {
      recheck(top.getKey(), top.getValue());
    }
  }

  private void recheck(Root root, Item item) throws IOException {
    channel.keepAlive();
    if (item.skipped || !unchanged(item)) {
      return;
    }
    Set<Path> known = new HashSet<>();
    for (Item child : item.children) {
      known.add(child.name);
      recheck(root, child);
    }
    for (Path child : list(item)) {
      if (!known.contains(child.getFileName()) && !excluded(root, item, child)) {
        skip(child, "it appeared during the transfer; send it again");
      }
    }
  }

  private boolean unchanged(Item item) {
    try {
      FileStatus now = FileStatus.of(item.path(), item.linkOptions());
      // A folder's times change with entries that are excluded, too.
      if (item.entry.folder() ? now.mode() == item.status.mode() : now.equals(item.status)) {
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
  void skip(Item item, String reason) {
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
