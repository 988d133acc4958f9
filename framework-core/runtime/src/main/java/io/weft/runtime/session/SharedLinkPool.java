package io.weft.runtime.session;

import io.weft.internal.lifecycle.Threads;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.negotiate.Negotiator;
import io.weft.runtime.negotiate.SharedLink;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.negotiate.StackRole;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The shared links between this node and one peer. Connections share a link only if they have the
 * same initiator and match the same rule at each end, since the link may move to any stack of that
 * rule.
 */
final class SharedLinkPool {
  private static final int MAX_LINKS = 256;

  // The message by which a connection names its shared link.
  private static final int JOIN = 1;
  private static final int ID = 1;

  /**
   * What connections must have in common.
   *
   * @param layers those of the whole assembly that never change
   * @param service one that the peer has a rule of its own for, or else nothing
   */
  private record Key(List<Assembly.Layer> layers, List<?> rules, String service) {}

  private final LocalNode local;
  private final Negotiator negotiator;
  private final Consumer<SharedLink> onEnd;

  // Guarded by this.
  private final Map<Key, SharedLink> initiated = new HashMap<>();
  private final Map<Long, SharedLink> accepted = new HashMap<>();
  private final Set<String> isolated = new HashSet<>();

  SharedLinkPool(LocalNode local, Negotiator negotiator, Consumer<SharedLink> onEnd) {
    this.onEnd = onEnd;
    this.local = local;
    this.negotiator = negotiator;
  }

  /** Takes over a shared link that the peer has committed. */
  void commit(StackNegotiation accepted) throws SetupException {
    accept(accepted).commit();
  }

  /**
   * Finds or starts the shared link for a layer of {@code user}, and tells the other end which it
   * is.
   */
  SharedLink joinAsInitiator(
      StackNegotiation user, String layerId, StackRole role, Assembly stack, Deadline deadline)
      throws IOException {
    SharedLink sharedLink = user.sharedLink();
    if (sharedLink != null) {
      sharedLink.join(user);
      return sharedLink;
    }
    synchronized (this) {
      Key key = key(user, user.fixed);
      sharedLink = initiated.get(key);
      if (sharedLink == null || !sharedLink.canServe(user)) {
        sharedLink =
            new SharedLink(
                negotiator.initiate(user.channel, user.request, role, stack, user.fixed, deadline),
                negotiator);
        // Under the lock, so that no connection names it before the peer has heard of it.
        sharedLink.negotiation.sendProposal();
        keep(initiated, key, sharedLink);
        Threads.startVirtual("weft-shared-link", sharedLink::open);
      }
    }
    sharedLink.join(user);
    user.send(layerId, new FieldWriter(JOIN).number(ID, sharedLink.negotiation.id).toBytes());
    return sharedLink;
  }

  /** Returns the shared link that the other end names for a layer of {@code user}. */
  SharedLink joinAsAcceptor(
      StackNegotiation user, String layerId, StackRole role, Deadline deadline) throws IOException {
    SharedLink inBand = user.sharedLink();
    long id =
        inBand != null
            ? inBand.negotiation.id
            : Fields.parse(user.receive(layerId, deadline)).number(ID);
    StackNegotiation named =
        negotiator
            .accepted(id)
            .filter(found -> found.role.equals(role))
            .orElseThrow(() -> new SetupException(Kind.GONE, "the shared link is closed"));
    if (!key(named, false).equals(key(user, false))) {
      throw new SetupException(Kind.UNSHARED, "the service needs a link of its own");
    }
    SharedLink sharedLink = accept(named);
    sharedLink.join(user);
    return sharedLink;
  }

  private synchronized SharedLink accept(StackNegotiation negotiation) throws SetupException {
    SharedLink sharedLink = accepted.get(negotiation.id);
    if (sharedLink == null) {
      if (accepted.size() >= MAX_LINKS) {
        throw new SetupException(
            Kind.DENIED, "it shares " + MAX_LINKS + " links with this node, which is the limit");
      }
      sharedLink = new SharedLink(negotiation, negotiator);
      keep(accepted, negotiation.id, sharedLink);
    }
    return sharedLink;
  }

  private <K> void keep(Map<K, SharedLink> table, K key, SharedLink sharedLink) {
    table.put(key, sharedLink);
    Futures.whenDone(
        sharedLink.negotiation.ended,
        () -> {
          synchronized (this) {
            table.remove(key, sharedLink);
          }
          onEnd.accept(sharedLink);
          sharedLink.failPendingUsers();
        });
  }

  /** From now on, connections to that service share a link only with each other. */
  synchronized void isolate(String service) {
    if (isolated.size() >= MAX_LINKS) {
      isolated.clear();
    }
    isolated.add(service);
  }

  /** Returns the stack of a shared link that this node has open by the rule for {@code request}. */
  synchronized Optional<String> inUse(StackRequest request) {
    List<?> rules = local.policy().rulesFor(request);
    List<Assembly> listed = local.policy().candidates(request);
    return initiated.entrySet().stream()
        .filter(
            entry ->
                entry.getKey().rules().equals(rules)
                    && entry.getKey().service().equals(ownLinkFor(request)))
        .map(entry -> entry.getValue().negotiation)
        .filter(sharedLink -> !sharedLink.fixed && sharedLink.currentStack.hasMoved())
        .filter(sharedLink -> listed.equals(local.policy().candidates(sharedLink.request)))
        .map(sharedLink -> sharedLink.currentStack.assembly())
        .findFirst();
  }

  private synchronized Key key(StackNegotiation negotiation, boolean fixed) {
    return new Key(
        fixed ? negotiation.whole.layers() : negotiation.fixedLayers(),
        fixed ? List.of() : local.policy().rulesFor(negotiation.request),
        negotiation.initiator ? ownLinkFor(negotiation.request) : "");
  }

  private String ownLinkFor(StackRequest request) {
    String service = request.service();
    return service != null && isolated.contains(service) ? service : "";
  }
}
