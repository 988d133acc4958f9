package io.weft.rendezvous.registry;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.NodeChanged;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.internal.text.Glob;
import io.weft.rendezvous.federation.Directory;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Queues the changes of the directory for the nodes that watch it. A node that falls behind gets
 * the whole list instead of the changes that it has missed.
 */
public final class ChangeFeed implements Directory.Observer {
  public static final int MAX_QUEUED = 1024;

  private record Change(NodeName name, Optional<Entry> holder, OptionalLong departed) {}

  private final Directory directory;
  private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();

  public ChangeFeed(Directory directory) {
    this.directory = directory;
  }

  /** Starts to queue changes, in messages for that request. */
  public Subscription subscribe(long request) {
    Subscription subscription = new Subscription(request);
    subscriptions.add(subscription);
    return subscription;
  }

  @Override
  public void changed(NodeName name) {
    if (!subscriptions.isEmpty()) {
      Change change = new Change(name, directory.entry(name), directory.departure(name));
      subscriptions.forEach(subscription -> subscription.offer(change));
    }
  }

  @Override
  public void allChanged() {
    subscriptions.forEach(subscription -> subscription.reset(true));
  }

  /** The queue of one node, from which one thread takes. */
  public final class Subscription {
    private final long request;

    // Guarded by this.
    private final ArrayDeque<Change> changes = new ArrayDeque<>();
    private boolean needsList = true;
    private boolean closed;

    private Subscription(long request) {
      this.request = request;
    }

    private synchronized void offer(Change change) {
      if (needsList || changes.size() == MAX_QUEUED) {
        reset(true);
      } else {
        changes.add(change);
        notifyAll();
      }
    }

    private synchronized void reset(boolean listNeeded) {
      changes.clear();
      needsList = listNeeded;
      notifyAll();
    }

    /** Waits for the next messages: a change, or the pages of a list. Null follows a close. */
    public @Nullable List<? extends BootstrapMessage> take() throws InterruptedException {
      synchronized (this) {
        while (!closed && !needsList && changes.isEmpty()) {
          wait();
        }
        if (closed) {
          return null;
        }
        if (!needsList) {
          Change next = changes.remove();
          return List.of(new NodeChanged(request, next.name, next.holder, next.departed));
        }
      }
      return NodeList.pages(request, directory.list(Glob.ANY, () -> reset(false)));
    }

    public synchronized void close() {
      subscriptions.remove(this);
      closed = true;
      notifyAll();
    }
  }
}
