package io.weft.internal.net;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Direction;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * Watches any number of sockets with one selector and one thread, for a server. A plain {@link
 * SocketLink} has lower latency, but each thread that waits for one opens a selector, which takes
 * two more descriptors.
 */
public final class SharedSelector implements Closeable {
  private final Selector selector;

  /** Starts the thread, which does not keep a process alive. */
  public SharedSelector() throws IOException {
    selector = Selector.open();
    Threads.startDaemon("weft-selector", () -> Threads.retryIfOutOfMemory(this::run));
  }

  /** Takes over a connected socket, and closes it on failure. */
  public Link link(SocketChannel socket) throws IOException {
    SocketLink plain = new SocketLink(socket);
    try {
      SelectedLink link = new SelectedLink(plain, socket.register(selector, 0));
      link.key.attach(link);
      return link;
    } catch (ClosedChannelException | ClosedSelectorException e) {
      plain.close();
      throw new ClosedChannelException();
    }
  }

  private void run() {
    try {
      while (true) {
        selector.select(key -> ((SelectedLink) key.attachment()).fire());
      }
    } catch (ClosedSelectorException closed) {
      // That is how it is told to end.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Ends the thread. Close the links first: none of them is woken from now on. */
  @Override
  public void close() {
    // Sockets that were closed keep their descriptors until this is done.
    Resources.closeQuietly(selector);
  }

  private static final class SelectedLink extends FilterLink {
    final SelectionKey key;
    private volatile @Nullable Watch reader;
    private volatile @Nullable Watch writer;

    SelectedLink(SocketLink socket, SelectionKey key) {
      super(socket);
      this.key = key;
    }

    @Override
    public boolean ready(Direction direction, Watch watch) throws IOException {
      if (direction == Direction.READ) {
        reader = watch;
      } else {
        writer = watch;
      }
      int operation = direction == Direction.READ ? SelectionKey.OP_READ : SelectionKey.OP_WRITE;
      try {
        if ((key.interestOpsOr(operation) & operation) == 0) {
          key.selector().wakeup();
        }
      } catch (CancelledKeyException | ClosedSelectorException e) {
        throw new ClosedChannelException();
      }
      return false;
    }

    void fire() {
      int ready;
      try {
        ready = key.readyOps();
        key.interestOpsAnd(~ready);
      } catch (CancelledKeyException closedMeanwhile) {
        return;
      }
      wake((ready & SelectionKey.OP_READ) != 0 ? reader : null);
      wake((ready & SelectionKey.OP_WRITE) != 0 ? writer : null);
    }

    private static void wake(@Nullable Watch watch) {
      if (watch != null) {
        watch.wake();
      }
    }

    @Override
    public boolean deferEnd() throws IOException {
      return below.deferEnd();
    }

    @Override
    public void close() {
      below.close();
      // The descriptor stays open until the selector next runs.
      key.selector().wakeup();
    }
  }
}
