package io.weft.cli.transfer;

import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.FileSelection.Root;
import io.weft.cli.transfer.FileStatus.Identity;
import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.cli.transfer.TransferMessage.Kind;
import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Lists the files and folders to send on a thread of its own, so that it can start before there is
 * a connection. It serves one transfer.
 */
public final class SourceScanner implements AutoCloseable {
  /** After a longer wait for the receiver, the list could be out of date. */
  private static final Duration MAX_HEAD_START = Duration.ofSeconds(3);

  /** Findings are handed over in groups, which saves a thread switch for each. */
  private static final int GROUP_SIZE = 256;

  private static final long GROUP_NANOS = 100_000_000;

  /** Receives the findings in order, with a folder before its contents. */
  interface Visitor {
    void found(Root root, SourceItem item) throws IOException;

    void unreadable(Path path, String reason);

    void unlistable(SourceItem folder, String reason);

    /** Called while the scan makes progress, also through entries that are excluded. */
    void advanced() throws IOException;
  }

  private interface Finding {
    void report(Visitor visitor) throws IOException;
  }

  private record Group(List<Finding> findings, boolean last) {}

  private final FileSelection selection;
  private final Duration maxHeadStart;
  private final long startNanos = System.nanoTime();
  private final BlockingQueue<Group> groups = new LinkedBlockingQueue<>();
  private volatile boolean closed;

  // For the scanning thread alone.
  private final Map<Identity, SourceItem> firstNames = new HashMap<>();
  private List<Finding> findings = new ArrayList<>();
  private long handedOverAtNanos = startNanos;
  private long listed;

  private SourceScanner(FileSelection selection, Duration maxHeadStart) {
    this.maxHeadStart = maxHeadStart;
    this.selection = selection;
  }

  public static SourceScanner start(FileSelection selection) {
    return start(selection, MAX_HEAD_START);
  }

  static SourceScanner start(FileSelection selection, Duration maxHeadStart) {
    SourceScanner scanner = new SourceScanner(selection, maxHeadStart);
    Threads.startDaemon("weft-scan", scanner::scanAll);
    return scanner;
  }

  /** Reports all findings on the calling thread, and returns at the end of the scan. */
  void report(Visitor visitor) throws IOException {
    if (System.nanoTime() - startNanos <= maxHeadStart.toNanos()) {
      reportGroups(visitor);
      return;
    }
    close();
    try (SourceScanner again = start(selection)) {
      again.reportGroups(visitor);
    }
  }

  private void reportGroups(Visitor visitor) throws IOException {
    Group group;
    do {
      try {
        group = groups.take();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
      for (Finding finding : group.findings) {
        finding.report(visitor);
      }
      visitor.advanced();
    } while (!group.last);
  }

  /** Stops the scan. */
  @Override
  public void close() {
    closed = true;
    groups.clear();
  }

  private void scanAll() {
    try {
      for (Root root : selection.roots()) {
        scan(root, null, root.path());
      }
      groups.add(new Group(findings, true));
    } catch (RuntimeException | Error e) {
      // Memory may be what is lacking.
      groups.clear();
      firstNames.clear();
      Finding failure =
          _ -> {
            throw e;
          };
      groups.add(new Group(List.of(failure), true));
    }
  }

  private void scan(Root root, @Nullable SourceItem parent, Path path) {
    if (closed) {
      return;
    }
    handOverIfDue();
    if (root.excludes(path, SourceItem.linkOptionsIn(parent))) {
      return;
    }
    SourceItem item;
    try {
      item = describe(root, parent, path);
    } catch (IOException e) {
      findings.add(visitor -> visitor.unreadable(path, FileErrors.reason(e)));
      return;
    }
    listed++;
    if (parent != null) {
      parent.children.add(item);
    }
    findings.add(visitor -> visitor.found(root, item));
    if (item.entry.folder()) {
      List<Path> children = new ArrayList<>();
      try {
        item.listInto(children);
      } catch (IOException e) {
        findings.add(visitor -> visitor.unlistable(item, FileErrors.reason(e)));
      }
      for (Path child : children) {
        scan(root, item, child);
      }
    }
  }

  private void handOverIfDue() {
    long now = System.nanoTime();
    if (findings.size() >= GROUP_SIZE || now - handedOverAtNanos > GROUP_NANOS) {
      groups.add(new Group(findings, false));
      findings = new ArrayList<>();
      handedOverAtNanos = now;
    }
  }

  private SourceItem describe(Root root, @Nullable SourceItem parent, Path path)
      throws IOException {
    FileStatus status = FileStatus.of(path, SourceItem.linkOptionsIn(parent));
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
    SourceItem first = linked ? firstNames.get(status.identity()) : null;
    // Some file systems reuse inode numbers, so all else must be equal too.
    Entry entry =
        first != null && first.status.sameAs(status)
            ? first.entry.hardLink(depth, name)
            : entry(depth, name, path, status, linked ? listed + 1 : 0);
    SourceItem item = new SourceItem(parent, path, entry, status);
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
    long allocated = size > Extents.BLOCK_BYTES ? status.allocated() : size;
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
}
