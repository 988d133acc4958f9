package io.weft.runtime.negotiate;

import io.weft.runtime.delivery.DeliveryTracker;
import io.weft.runtime.delivery.NodeDeliveries;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;

/** All live stacks of a node, opening or open, for timeouts, rule changes and shutdown. */
public final class StackRegistry {
  private final Set<StackNegotiation> live = ConcurrentHashMap.newKeySet();
  private final AtomicLong lastId = new AtomicLong();
  private final NodeDeliveries deliveries;
  private volatile boolean closing;
  private volatile boolean closed;

  public StackRegistry(NodeDeliveries deliveries) {
    this.deliveries = deliveries;
  }

  long nextId() {
    return lastId.incrementAndGet();
  }

  /** Adds a stack, and fails it if the node has begun to close or a component has been removed. */
  void add(StackNegotiation negotiation) {
    live.add(negotiation);
    if (closed || (closing && negotiation.isConnection())) {
      negotiation.fail(SetupException.nodeClosed());
    }
    for (ComponentProvider provider : negotiation.plan.components()) {
      if (provider.isUnloaded()) {
        negotiation.fail(unloaded(provider));
      }
    }
  }

  void remove(StackNegotiation negotiation) {
    live.remove(negotiation);
  }

  /** Ends the stacks that have a layer from {@code provider}. */
  public void unload(ComponentProvider provider) {
    for (StackNegotiation negotiation : live) {
      if (negotiation.uses(provider)) {
        negotiation.abort(unloaded(provider));
      }
    }
  }

  /**
   * Aborts each stack that {@code reason} rejects. Connections go first, so that they get the
   * reason.
   */
  public void abortEach(Function<StackNegotiation, Optional<SetupException>> reason) {
    for (boolean connections : new boolean[] {true, false}) {
      for (StackNegotiation negotiation : live) {
        if (negotiation.isConnection() == connections) {
          reason.apply(negotiation).ifPresent(negotiation::abort);
        }
      }
    }
  }

  /**
   * Acknowledges what has been read. Ends the stacks that a peer proposed and then neither chose
   * nor withdrew, and idle shared links.
   */
  public void tick() {
    for (StackNegotiation negotiation : live) {
      negotiation.delivery().ifPresent(delivery -> delivery.acknowledger.tick());
      if (!negotiation.initiator
          && negotiation.link().isEmpty()
          && negotiation.deadline.expired()) {
        negotiation.abort(new SetupException(Kind.ASSEMBLY, "it was not chosen in time"));
      } else if (negotiation.isOpening()
          && negotiation.isHandedOver()
          && negotiation.deadline.expired()) {
        negotiation.abort(SetupException.of(negotiation.timeoutError()));
      } else if (negotiation.hasLostItsChannel()) {
        negotiation.abort(new SetupException(Kind.ASSEMBLY, SharedLinkChannel.NOT_PRIVATE));
      } else if (negotiation.idleDeadline.expired()) {
        negotiation.abort(new SetupException(Kind.GONE, "no connection used it"));
      }
    }
  }

  /**
   * Ends the connections. Until they have delivered what was written, they may need their shared
   * links, new paths, and control channels.
   *
   * @param exiting whether the application has left its open connections unfinished
   * @throws IOException if written bytes were not delivered, now or earlier
   */
  public void closeConnections(boolean exiting) throws IOException {
    closing = true;
    List<DeliveryTracker> pending = new ArrayList<>();
    for (StackNegotiation negotiation :
        live.stream().filter(StackNegotiation::isConnection).toList()) {
      negotiation
          .delivery()
          .filter(_ -> negotiation.isHandedOver())
          .ifPresentOrElse(pending::add, () -> negotiation.abort(SetupException.nodeClosed()));
    }
    deliveries.closeAll(pending, exiting);
  }

  /** Ends the branches, and then the control channels, which carry the last acknowledgements. */
  public void closeBranchesAndControl() {
    closed = true;
    end(sharedLink -> sharedLink.role instanceof StackRole.Shared, true);
    end(path -> path.role.isPath(), false);
    end(_ -> true, true);
  }

  /** Returns the connections that have won, and that this end has not closed. */
  public List<StackNegotiation> openConnections() {
    return live.stream()
        .filter(
            one ->
                one.isConnection()
                    && !one.isOpening()
                    && one.link().filter(BlockingLink::isOpen).isPresent())
        .toList();
  }

  private void end(Predicate<StackNegotiation> which, boolean cleanly) {
    List<BlockingLink> links = new ArrayList<>();
    for (StackNegotiation negotiation : live.stream().filter(which).toList()) {
      BlockingLink link = negotiation.link().orElse(null);
      if (link == null) {
        negotiation.abort(SetupException.nodeClosed());
      } else if (link.isOpen() && !cleanly) {
        negotiation.fail(SetupException.nodeClosed()); // The peer still reads what has arrived.
      } else {
        link.finish();
        links.add(link);
      }
    }
    NodeDeliveries.awaitBriefly(links.stream().map(BlockingLink::released));
    links.forEach(BlockingLink::close);
  }

  private static SetupException unloaded(ComponentProvider provider) {
    return new SetupException(Kind.ASSEMBLY, "the component " + provider.name() + " was removed");
  }
}
