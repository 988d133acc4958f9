package io.weft.cli.vnet;

import io.weft.AmbiguousLabelException;
import io.weft.Member;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.RendezvousStatus;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.Inet4Address;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds nodes by name, label and virtual address. A node that was found once is returned without
 * waiting, and looked up again in the background, so programs keep running while the rendezvous is
 * away. Thread-safe.
 */
final class HostCache {
  private static final Log LOG = Log.sanitizing("io.weft");
  private static final Duration FRESH_FOR = Duration.ofSeconds(30);
  private static final Duration TIMEOUT = Duration.ofSeconds(8);

  /** For a label, which may be an ordinary host name that must not wait long for the rendezvous. */
  private static final Duration LABEL_TIMEOUT = Duration.ofSeconds(2);

  private static final int MAX_ENTRIES = 65_536;
  private static final int MAX_QUERIES = 4096;
  private static final int MAX_SITES = 4096;
  private static final String DOMAIN = ".weft";

  record Host(NodeName name, String owner, Inet4Address address) {}

  private sealed interface Key {}

  private record Name(NodeName name) implements Key {}

  private record Label(String label) implements Key {}

  private record Address(Inet4Address address) implements Key {}

  private record Answer(Optional<Host> host, Deadline stale) {}

  private final Node node;
  private final Set<String> sites = ConcurrentHashMap.newKeySet();
  private final Map<Key, Host> pinned = new ConcurrentHashMap<>();
  private final Map<Key, CompletableFuture<Optional<Host>>> queries = new ConcurrentHashMap<>();

  /** Guarded by itself. The least recently used comes first. */
  private final LinkedHashMap<Key, Answer> answers = new LinkedHashMap<>(16, 0.75f, true);

  HostCache(Node node) {
    this.node = node;
    pin(new Host(NodeName.parse(node.name()), node.owner(), node.virtualAddress()));
  }

  /** Keeps a node for good, even if a restarted rendezvous does not list it for a while. */
  void pin(Host host) {
    pinned.put(new Name(host.name), host);
    pinned.put(new Label(host.name.hostLabel()), host);
    pinned.put(new Address(host.address), host);
    sites.add(host.name.site());
  }

  /** Returns at once. The future fails if the rendezvous is needed and away. */
  CompletableFuture<Optional<Host>> byName(NodeName name) {
    return find(new Name(name));
  }

  Optional<Host> byAddress(Inet4Address address) throws IOException {
    return Waits.await(find(new Address(address)), Deadline.after(TIMEOUT));
  }

  /**
   * Resolves {@code NAME.SITE.weft} or {@code NAME-SITE}.
   *
   * @param anySite whether the system's resolver has failed. Until then, a label is looked up only
   *     if it ends in a known site and was not missing when it was last looked up.
   */
  Optional<Host> resolve(String text, boolean anySite) throws IOException {
    String name = text.toLowerCase(Locale.ROOT);
    if (name.endsWith(DOMAIN)) {
      try {
        return Waits.await(byName(NodeName.parse(name)), Deadline.after(TIMEOUT));
      } catch (IllegalArgumentException malformed) {
        return Optional.empty();
      }
    }
    Key label = new Label(name);
    if (!anySite && (!endsInKnownSite(name) || wasMissing(label))) {
      return Optional.empty();
    }
    CompletableFuture<Optional<Host>> found = find(label);
    if (!Waits.isDoneBy(found, Deadline.after(anySite ? TIMEOUT : LABEL_TIMEOUT))) {
      rememberIfAbsent(label);
    }
    return Waits.await(found, Deadline.after(Duration.ZERO));
  }

  private boolean endsInKnownSite(String label) {
    for (int at = label.indexOf('-'); at >= 0; at = label.indexOf('-', at + 1)) {
      if (sites.contains(label.substring(at + 1))) {
        return true;
      }
    }
    return false;
  }

  private boolean wasMissing(Key key) {
    synchronized (answers) {
      Answer answer = answers.get(key);
      return answer != null && answer.host.isEmpty();
    }
  }

  private CompletableFuture<Optional<Host>> find(Key key) {
    Host fixed = pinned.get(key);
    if (fixed != null) {
      return CompletableFuture.completedFuture(Optional.of(fixed));
    }
    Answer known;
    synchronized (answers) {
      known = answers.get(key);
    }
    if (known == null || known.host.isEmpty()) {
      return query(key);
    }
    if (known.stale.expired()) {
      var _ = query(key);
    }
    return CompletableFuture.completedFuture(known.host);
  }

  /** Callers that ask for the same key share one query. */
  private CompletableFuture<Optional<Host>> query(Key key) {
    if (node.rendezvous().state() != RendezvousStatus.State.CONNECTED) {
      return CompletableFuture.failedFuture(new IOException("the rendezvous is away"));
    }
    if (queries.size() >= MAX_QUERIES) {
      return CompletableFuture.failedFuture(
          new IOException(MAX_QUERIES + " look-ups are waiting for the rendezvous"));
    }
    return queries.computeIfAbsent(key, _ -> Waits.inBackground("weft-look-up", () -> ask(key)));
  }

  private Optional<Host> ask(Key key) throws IOException {
    try {
      Optional<Host> host = askRendezvous(key).map(HostCache::toHost);
      remember(key, host);
      if (host.isPresent()) {
        remember(new Name(host.get().name), host);
        remember(new Address(host.get().address), host);
        if (sites.size() < MAX_SITES) {
          sites.add(host.get().name.site());
        }
      }
      return host;
    } finally {
      queries.remove(key);
    }
  }

  private Optional<Member> askRendezvous(Key key) throws IOException {
    try {
      return switch (key) {
        case Name(NodeName name) -> node.member(name.toString());
        case Label(String label) -> node.memberByHostLabel(label);
        case Address(Inet4Address address) -> node.memberByAddress(address);
      };
    } catch (AmbiguousLabelException e) {
      LOG.warn(Text.reason(e));
      return Optional.empty();
    }
  }

  private static Host toHost(Member member) {
    return new Host(NodeName.parse(member.name()), member.owner(), member.virtualAddress());
  }

  private void rememberIfAbsent(Key key) {
    synchronized (answers) {
      Answer answer = answers.get(key);
      if (answer == null || answer.host.isEmpty()) {
        remember(key, Optional.empty());
      }
    }
  }

  private void remember(Key key, Optional<Host> host) {
    synchronized (answers) {
      answers.put(key, new Answer(host, Deadline.after(FRESH_FOR)));
      if (answers.size() > MAX_ENTRIES) {
        answers.pollFirstEntry();
      }
    }
  }
}
