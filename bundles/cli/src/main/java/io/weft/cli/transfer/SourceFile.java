package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import io.weft.cli.shell.FileErrors;
import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one file for sending, and detects whether it changed while it was read. */
final class SourceFile implements Closeable {
  static final String CHANGED = "it changed during the transfer; send it again";

  /** Up to this size, reading a file twice is cheaper than checking for writers. */
  private static final int SMALL_BYTES = 16 * 1024;

  /** The coarsest timestamp resolution of any file system. */
  private static final Duration TICK = Duration.ofSeconds(2);

  private static final Set<OpenOption> FOLLOW = Set.of(READ);
  private static final Set<OpenOption> NO_FOLLOW = Set.of(READ, NOFOLLOW_LINKS);

  /** A failure of this one file, after which the transfer goes on. */
  static final class Unreadable extends IOException {
    private static final long serialVersionUID = 1;

    Unreadable(String reason) {
      super(reason);
    }

    Unreadable(IOException cause) {
      super(FileErrors.reason(cause), cause);
    }
  }

  private final SourceItem item;
  private final Path path;
  private final FileChannel channel;
  private final boolean timestampsShowWrites;
  private long position;

  /** The contents of a small file, if one read has given them all. */
  private @Nullable ByteBuffer contentsRead;

  /** Opens a file that must still be as it was listed. */
  SourceFile(SourceItem item) throws Unreadable {
    this.item = item;
    path = item.path();
    checkStatus();
    timestampsShowWrites = item.entry.size() > SMALL_BYTES && timestampsShowWrites();
    channel = attempt(() -> FileChannel.open(path, item.followsLink() ? FOLLOW : NO_FOLLOW));
  }

  /**
   * A write through a mapping changes the file's times only if it is the first to its page, and on
   * tmpfs perhaps never. Nor does a write in the same tick of a coarse clock as the one before.
   */
  private boolean timestampsShowWrites() {
    Instant changed = Instant.EPOCH.plusNanos(item.status.changedNanos());
    boolean sameTick =
        item.status.changedNanos() % 1_000_000_000 == 0
            && changed.plus(TICK).isAfter(Instant.now());
    return !sameTick
        && !item.status.fileSystemType(path).equals("tmpfs")
        && LinuxFiles.hasNoWriter(path);
  }

  /** Returns a step that reads successive chunks from that offset. */
  ContentCopier.ChunkStep from(long offset) {
    position = offset;
    return chunk -> {
      int start = chunk.position();
      boolean all = position == 0 && chunk.remaining() == item.entry.size();
      while (chunk.hasRemaining()) {
        if (!read(chunk)) {
          throw wrongSize();
        }
      }
      int count = chunk.position() - start;
      contentsRead =
          all && count <= SMALL_BYTES
              ? ByteBuffer.allocate(count).put(0, chunk, start, count)
              : null;
    };
  }

  /** Returns false at the end of the file. */
  private boolean read(ByteBuffer dst) throws Unreadable {
    try {
      int count = channel.read(dst, position);
      position += Math.max(0, count);
      return count >= 0;
    } catch (IOException e) {
      throw new Unreadable(e);
    }
  }

  /** Checks, once the last byte has been read, that the file has exactly those contents. */
  void verify(PrefixDigest whole, ContentCopier contents, TransferChannel peer) throws IOException {
    if (readsTheSameAgain()) {
      checkStatus();
      return;
    }
    position = whole.bytes();
    if (read(ByteBuffer.allocate(1))) {
      throw wrongSize();
    }
    if (!timestampsShowWrites || !LinuxFiles.hasNoWriter(path)) {
      PrefixDigest again =
          contents.extend(PrefixDigest.EMPTY, whole.bytes(), from(0), _ -> peer.keepAlive());
      if (!Arrays.equals(again.digest(), whole.digest())) {
        throw new Unreadable(CHANGED);
      }
    }
    checkStatus();
  }

  /** One read checks both the contents and the end of a small file, with no second hash. */
  private boolean readsTheSameAgain() throws Unreadable {
    if (contentsRead == null) {
      return false;
    }
    ByteBuffer again = ByteBuffer.allocate(contentsRead.capacity() + 1);
    position = 0;
    return read(again) && again.flip().equals(contentsRead);
  }

  private static <T> T attempt(Destination.Work<T> work) throws Unreadable {
    try {
      return work.run();
    } catch (IOException e) {
      throw new Unreadable(e);
    }
  }

  private Unreadable wrongSize() throws Unreadable {
    checkStatus();
    return new Unreadable(
        "its size is given as "
            + item.entry.size()
            + " bytes, which is not what it holds; copy it with cat first");
  }

  private void checkStatus() throws Unreadable {
    if (!attempt(() -> FileStatus.of(path, item.linkOptions())).sameAs(item.status)) {
      throw new Unreadable(CHANGED);
    }
  }

  @Override
  public void close() {
    Resources.closeQuietly(channel);
  }
}
