package io.weft.runtime.bootstrap;

import io.weft.MemberEvent;
import io.weft.MemberEvent.Kind;
import io.weft.MemberWatcher;
import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * The node's copy of the list of nodes, which the rendezvous keeps current while the application
 * watches it. Each difference becomes an event.
 *
 * <p>A node that has closed its connection leaves at once. One that is merely missing has time to
 * return, so that the restart of a server or a failover is not reported as a departure of all.
 */
public final class MemberView {
  static final Duration TIME_TO_RETURN = Duration.ofSeconds(10);

  private final NodeListQueries.Sender rendezvous;
  private final Clock clock;

  /** Keeps the requests in order. It is taken before this, and is held while sending. */
  private final Object sending = new Object();

  // Guarded by this.
  private final List<MemberEventQueue> watchers = new ArrayList<>();
  private final Map<NodeName, ListedNode> members = new TreeMap<>();

  /** When each member was found missing, the earliest first. */
  private final Map<NodeName, Long> missing = new LinkedHashMap<>();

  /** The names in the pages so far of a list that is arriving. */
  private final Set<NodeName> listed = new HashSet<>();

  /** It counts down from 0, since the requests of {@link NodeListQueries} count up. */
  private long request;

  private CompletableFuture<Boolean> complete = new CompletableFuture<>();
  private boolean closed;

  MemberView(NodeListQueries.Sender rendezvous, Clock clock) {
    this.rendezvous = rendezvous;
    this.clock = clock;
  }

  /** Returns a watcher, once it has the nodes that are present. */
  public MemberWatcher watch() throws IOException {
    MemberEventQueue watcher = new MemberEventQueue(this::remove);
    try {
      CompletableFuture<Boolean> filled = add(watcher);
      if (!Futures.await(filled, Deadline.after(BootstrapTiming.ANSWER_TIME)) || !filled.join()) {
        throw NodeListQueries.unfinished();
      }
      return watcher;
    } catch (IOException e) {
      watcher.close();
      throw e instanceof SetupException away ? new IOException(away.reason()) : e;
    }
  }

  private CompletableFuture<Boolean> add(MemberEventQueue watcher) throws IOException {
    synchronized (sending) {
      CompletableFuture<Boolean> filled;
      synchronized (this) {
        if (closed) {
          throw new ClosedChannelException();
        }
        members.values().forEach(member -> watcher.add(new MemberEvent(Kind.JOINED, member)));
        watchers.add(watcher);
        if (complete.isDone()) {
          complete = new CompletableFuture<>();
        }
        filled = complete;
      }
      subscribe();
      return filled;
    }
  }

  private void subscribe() throws SetupException {
    long id;
    synchronized (this) {
      if (watchers.isEmpty()) {
        return;
      }
      id = --request;
      listed.clear();
    }
    rendezvous.send(new BootstrapMessage.WatchNodes(id));
  }

  private void remove(MemberEventQueue watcher) {
    synchronized (sending) {
      synchronized (this) {
        if (!watchers.remove(watcher) || !watchers.isEmpty()) {
          return;
        }
        request--;
        members.clear();
        missing.clear();
      }
      try {
        rendezvous.send(new BootstrapMessage.UnwatchNodes());
      } catch (SetupException away) {
        // The request has ended with the connection.
      }
    }
  }

  /** Renews the request on a new connection. */
  void rejoined() throws SetupException {
    synchronized (sending) {
      subscribe();
    }
  }

  /** Stops the time of the missing members, whose return could not be seen. */
  synchronized void lost() {
    missing.clear();
    complete.complete(false);
  }

  synchronized void receive(BootstrapMessage.NodeList page) throws ProtocolException {
    if (page.request() != request) {
      return;
    }
    for (Entry entry : page.entries()) {
      present(entry);
      listed.add(entry.name());
    }
    if (page.last()) {
      members.keySet().stream().filter(name -> !listed.contains(name)).forEach(this::notListed);
      listed.clear();
      complete.complete(true);
    }
  }

  synchronized void receive(BootstrapMessage.NodeChanged change) throws ProtocolException {
    if (change.request() != request) {
      return;
    }
    ListedNode known = members.get(change.name());
    if (change.holder().isPresent()) {
      present(change.holder().get());
    } else if (known != null) {
      if (change.departed().equals(OptionalLong.of(known.entry().incarnation()))) {
        leave(change.name());
      } else {
        notListed(change.name());
      }
    }
  }

  private void present(Entry entry) throws ProtocolException {
    missing.remove(entry.name());
    ListedNode known = members.get(entry.name());
    if (known == null || !known.isSameNode(entry)) {
      leave(entry.name());
      if (members.size() >= NodeListQueries.MAX_NODES) {
        throw new ProtocolException("it lists more than " + NodeListQueries.MAX_NODES + " nodes");
      }
      ListedNode joined = new ListedNode(entry);
      members.put(entry.name(), joined);
      publish(Kind.JOINED, joined);
    }
  }

  private void notListed(NodeName name) {
    missing.putIfAbsent(name, clock.nanos());
  }

  /** Reports the members that have been missing for too long. */
  synchronized void expire() {
    while (!missing.isEmpty()) {
      Map.Entry<NodeName, Long> first = missing.entrySet().iterator().next();
      if (!clock.hasPassed(TIME_TO_RETURN, first.getValue())) {
        return;
      }
      leave(first.getKey());
    }
  }

  private void leave(NodeName name) {
    missing.remove(name);
    ListedNode left = members.remove(name);
    if (left != null) {
      publish(Kind.LEFT, left);
    }
  }

  private void publish(Kind kind, ListedNode member) {
    MemberEvent event = new MemberEvent(kind, member);
    watchers.forEach(watcher -> watcher.add(event));
  }

  void close() {
    List<MemberEventQueue> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(watchers);
      watchers.clear();
      complete.complete(false);
    }
    open.forEach(MemberEventQueue::close);
  }
}
