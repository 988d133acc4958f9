package io.weft.cli.exec;

import io.weft.internal.files.UnixFile;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.util.List;
import jdk.nio.Channels;
import org.jspecify.annotations.Nullable;

/**
 * One of this process's standard streams, which blocks even if another program has left it
 * non-blocking, as rsync does. Closing it ends a blocked call.
 */
final class LocalStream implements ByteChannel {
  private static final int S_IFMT = 0170000;
  private static final int S_IFIFO = 0010000;
  private static final int S_IFCHR = 0020000;
  private static final int S_IFREG = 0100000;
  private static final int S_IFSOCK = 0140000;
  private static final List<String> NAMES = List.of("input", "output", "error");

  /** Bounds a wait on a device whose readiness the system does not report. */
  private static final int POLL_MILLIS = 50;

  /** Leaves it to {@link #channel} to close the descriptor. */
  private static final class Unowned implements Channels.SelectableChannelCloser {
    @Override
    public void implCloseChannel(SelectableChannel selectable) {}

    @Override
    public void implReleaseChannel(SelectableChannel selectable) {}
  }

  private final int fd;
  private final FileChannel channel;
  private boolean used;

  // Guarded by this. Only a stream that turns out to be non-blocking gets one.
  private @Nullable Selector selector;
  private boolean closed;

  LocalStream(int fd) {
    this.fd = fd;
    channel =
        fd == ExecMessage.INPUT
            ? new FileInputStream(descriptor()).getChannel()
            : new FileOutputStream(descriptor()).getChannel();
  }

  private FileDescriptor descriptor() {
    return List.of(FileDescriptor.in, FileDescriptor.out, FileDescriptor.err).get(fd);
  }

  /** Returns whether it may be a terminal, without linking a native call. */
  boolean mayBeTerminal() {
    int type = type();
    return type == S_IFCHR || type == 0;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    try {
      int count;
      while ((count = channel.read(dst)) == 0) {
        await(SelectionKey.OP_READ);
      }
      used = true;
      return count;
    } catch (IOException e) {
      // nohup gives a program a /dev/null that cannot be read.
      if (!used && channel.isOpen() && type() == S_IFCHR) {
        return -1;
      }
      throw failure("read", e);
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    try {
      used = true;
      int count;
      while ((count = channel.write(src)) == 0) {
        await(SelectionKey.OP_WRITE);
      }
      return count;
    } catch (IOException e) {
      throw failure("write to", e);
    }
  }

  @Override
  public boolean isOpen() {
    return channel.isOpen();
  }

  /** Standard error stays open, for Weft's own messages. */
  @Override
  public void close() throws IOException {
    if (fd == ExecMessage.ERROR) {
      return;
    }
    synchronized (this) {
      closed = true;
      Resources.closeQuietly(selector);
    }
    try (channel) {
      // NFS reports a full disk only now.
      if (fd == ExecMessage.OUTPUT && used && type() == S_IFREG) {
        channel.force(false);
      }
    } catch (IOException e) {
      throw failure("close", e);
    }
  }

  private void await(int operation) throws IOException {
    try {
      selector(operation).select(_ -> {}, POLL_MILLIS);
    } catch (ClosedSelectorException e) {
      throw new ClosedChannelException();
    }
  }

  private synchronized Selector selector(int operation) throws IOException {
    if (closed) {
      throw new ClosedChannelException();
    }
    if (selector == null) {
      selector = Selector.open();
      Channels.readWriteSelectableChannel(descriptor(), new Unowned())
          .configureBlocking(false)
          .register(selector, operation);
    }
    return selector;
  }

  private LocalStreamException failure(String action, IOException cause) {
    int type = type();
    return new LocalStreamException(
        "cannot " + action + " standard " + NAMES.get(fd) + ": " + Text.reason(cause),
        fd != ExecMessage.INPUT && (type == S_IFIFO || type == S_IFSOCK));
  }

  /** Returns the type bits of its mode, or 0 if the system does not tell. */
  private int type() {
    try {
      return UnixFile.of(Path.of("/dev/fd/" + fd)).map(file -> file.mode() & S_IFMT).orElse(0);
    } catch (IOException e) {
      return 0;
    }
  }
}
