package io.weft.runtime;

import io.weft.internal.lifecycle.Threads;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The trunks between this node and one peer. Each carries connections of one initiator, and only
 * those that one rule at each end governs, since it may move to any stack of that rule.
 */
final class Trunks {
  private static final int MAX_TRUNKS = 256;

  // The message by which a connection names its trunk.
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
  private final Broker broker;

  // Guarded by this.
  private final Map<Key, Trunk> initiated = new HashMap<>();
  private final Map<Long, Trunk> accepted = new HashMap<>();
  private final Set<String> apart = new HashSet<>();

  Trunks(LocalNode local, Broker broker) {
    this.local = local;
    this.broker = broker;
  }

  /**
   * Puts a layer of {@code user} on a shared link, and returns what {@code maker} made of the link.
   */
  <T> T share(
      Conversation user,
      String layer,
      Mount.Shared mount,
      Assembly stack,
      Class<T> type,
      Function<Link, T> maker,
      Deadline deadline)
      throws IOException {
    Trunk trunk =
        user.initiator
            ? lead(user, mount, stack, layer, deadline)
            : follow(user, mount, layer, deadline);
    T shared = trunk.share(type, maker, deadline);
    user.runOver(trunk.negotiation());
    return shared;
  }

  /** Takes over a shared link that the peer has committed. */
  void commit(Conversation accepted) throws Refusal {
    accept(accepted).commit();
  }

  /** Finds or starts the trunk for a layer of {@code user}, and tells the other end which it is. */
  private Trunk lead(
      Conversation user, Mount mount, Assembly stack, String layer, Deadline deadline)
      throws IOException {
    Trunk trunk;
    synchronized (this) {
      Key key = key(user, user.fixed);
      trunk = initiated.get(key);
      if (trunk == null || !trunk.canServe(user)) {
        trunk =
            new Trunk(
                broker.initiate(user.carrier, user.request, mount, stack, user.fixed, deadline));
        // Under the lock, so that no connection names it before the peer has heard of it.
        trunk.negotiation().announce();
        keep(initiated, key, trunk);
        Threads.startVirtual("weft-trunk", trunk::open);
      }
    }
    trunk.join(user);
    user.send(layer, new FieldWriter(JOIN).number(ID, trunk.negotiation().id).toBytes());
    return trunk;
  }

  /** Returns the trunk that the other end names for a layer of {@code user}. */
  private Trunk follow(Conversation user, Mount mount, String layer, Deadline deadline)
      throws IOException {
    long id = Fields.parse(user.receive(layer, deadline)).number(ID);
    Conversation named =
        broker
            .accepted(id)
            .filter(found -> found.mount.equals(mount))
            .orElseThrow(() -> new Refusal(Refusal.Kind.GONE, "the shared link is closed"));
    if (!key(named, false).equals(key(user, false))) {
      throw new Refusal(Refusal.Kind.UNSHARED, "the service needs a link of its own");
    }
    Trunk trunk = accept(named);
    trunk.join(user);
    return trunk;
  }

  private synchronized Trunk accept(Conversation conversation) throws Refusal {
    Trunk trunk = accepted.get(conversation.id);
    if (trunk == null) {
      if (accepted.size() >= MAX_TRUNKS) {
        throw new Refusal(
            Refusal.Kind.DENIED,
            "it shares " + MAX_TRUNKS + " links with this node, which is the limit");
      }
      trunk = new Trunk(conversation);
      keep(accepted, conversation.id, trunk);
    }
    return trunk;
  }

  private <K> void keep(Map<K, Trunk> table, K key, Trunk trunk) {
    table.put(key, trunk);
    Background.whenDone(
        trunk.negotiation().ended,
        () -> {
          synchronized (this) {
            table.remove(key, trunk);
          }
          trunk.dismissAll();
        });
  }

  /** Has connections to that service share only with each other from now on. */
  synchronized void keepApart(String service) {
    if (apart.size() >= MAX_TRUNKS) {
      apart.clear();
    }
    apart.add(service);
  }

  /** Returns the stack of a trunk that this node has open by the rule for {@code request}. */
  synchronized Optional<String> inUse(StackRequest request) {
    List<?> rules = local.policy().rulesFor(request);
    List<Assembly> listed = local.policy().candidates(request);
    return initiated.entrySet().stream()
        .filter(
            entry ->
                entry.getKey().rules().equals(rules)
                    && entry.getKey().service().equals(ownLinkFor(request)))
        .map(entry -> entry.getValue().negotiation())
        .filter(trunk -> !trunk.fixed && trunk.route.hasMoved())
        .filter(trunk -> listed.equals(local.policy().candidates(trunk.request)))
        .map(trunk -> trunk.route.assembly())
        .findFirst();
  }

  private synchronized Key key(Conversation conversation, boolean fixed) {
    return new Key(
        fixed ? conversation.whole.layers() : conversation.lastingLayers(),
        fixed ? List.of() : local.policy().rulesFor(conversation.request),
        conversation.initiator ? ownLinkFor(conversation.request) : "");
  }

  private String ownLinkFor(StackRequest request) {
    String service = request.service();
    return service != null && apart.contains(service) ? service : "";
  }
}
