package io.weft.support.link;

import io.weft.internal.text.Text;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The state that both directions of a {@link BlockingLink} share: the link, whether it is closed,
 * and why it failed.
 */
final class LinkState {
  /** Is notified of calls made outside a poller, since they may change what is ready. */
  interface Observer {
    void touched(Direction direction);

    void closed();
  }

  final String label;
  final AtomicBoolean closed = new AtomicBoolean();
  final AtomicReference<@Nullable Observer> observer = new AtomicReference<>();

  /** The pollers' selectors that may hold the link's channel, and so keep it from closing. */
  final List<Parker> pollerParkers = new CopyOnWriteArrayList<>();

  /** Why the link was aborted while in use. It is cleared when the owner closes the link. */
  volatile @Nullable String failureReason;

  /** Null once released. It is read under either direction's lock, and written under both. */
  @Nullable Link link;

  LinkState(Link link, String label) {
    this.link = link;
    this.label = label;
  }

  void checkOpen() throws IOException {
    if (closed.get()) {
      String reason = failureReason;
      throw reason == null
          ? new ClosedChannelException()
          : new BrokenLinkException(label + ": " + reason, null);
    }
  }

  String explain(Throwable failure) {
    String reason = failureReason;
    return label + (reason != null ? ": " + reason : " broke: " + Text.reason(failure));
  }

  void notifyReleased() {
    Observer last = observer.getAndSet(null);
    if (last != null) {
      last.closed();
    }
    pollerParkers.forEach(Parker::releaseClosedChannels);
    pollerParkers.clear();
  }
}
