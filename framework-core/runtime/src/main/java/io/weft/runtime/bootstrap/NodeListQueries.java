package io.weft.runtime.bootstrap;

import io.weft.AmbiguousLabelException;
import io.weft.Member;
import io.weft.NodeName;
import io.weft.VirtualAddresses;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;

/** Asks the rendezvous for nodes, and matches the pages of its answers to the waiting requests. */
public final class NodeListQueries {
  static final int MAX_NODES = 1_000_000;

  /** An error does not wait long for its suggestions. */
  private static final Duration SUGGESTION_TIME = Duration.ofSeconds(3);

  interface Sender {
    void send(BootstrapMessage question) throws SetupException;
  }

  private final Sender rendezvous;
  private final AtomicLong lastRequest = new AtomicLong();
  private final Map<Long, CloseableQueue<BootstrapMessage.NodeList>> requests =
      new ConcurrentHashMap<>();

  NodeListQueries(Sender rendezvous) {
    this.rendezvous = rendezvous;
  }

  /** Returns all nodes, sorted by name. */
  public List<Member> all() throws IOException {
    List<Member> members =
        ask(id -> new BootstrapMessage.ListNodes(id, "*"), BootstrapTiming.ANSWER_TIME);
    members.sort(Comparator.comparing(Member::name));
    return members;
  }

  public Optional<Member> byName(NodeName name) throws IOException {
    return byNames(List.of(name)).stream().findFirst();
  }

  public Optional<Member> byHostLabel(String label) throws IOException {
    List<Member> found = byNames(NodeName.withHostLabel(label));
    if (found.size() > 1) {
      throw new AmbiguousLabelException(label, found.stream().map(Member::name).sorted().toList());
    }
    return found.stream().findFirst();
  }

  private List<Member> byNames(List<NodeName> names) throws IOException {
    return names.isEmpty()
        ? List.of()
        : ask(id -> new BootstrapMessage.FindNames(id, names), BootstrapTiming.ANSWER_TIME);
  }

  public Optional<Member> byAddress(InetAddress address) throws IOException {
    return address instanceof Inet4Address virtual && VirtualAddresses.contains(virtual)
        ? ask(id -> new BootstrapMessage.FindAddress(id, virtual), BootstrapTiming.ANSWER_TIME)
            .stream()
            .findFirst()
        : Optional.empty();
  }

  /** Returns the names that a wrong one may have meant, or none if the rendezvous does not say. */
  public List<String> similarTo(NodeName wrong) {
    try {
      return ask(id -> new BootstrapMessage.FindSimilar(id, wrong), SUGGESTION_TIME).stream()
          .map(Member::name)
          .filter(name -> !name.equals(wrong.toString())) // It has just joined.
          .toList();
    } catch (IOException theCallersOwnErrorSaysMore) {
      return List.of();
    }
  }

  private List<Member> ask(LongFunction<BootstrapMessage> question, Duration timeout)
      throws IOException {
    long id = lastRequest.incrementAndGet();
    CloseableQueue<BootstrapMessage.NodeList> pages = new CloseableQueue<>();
    requests.put(id, pages);
    try {
      rendezvous.send(question.apply(id));
      return gather(pages, Deadline.after(timeout));
    } catch (SetupException e) {
      throw new IOException(e.reason());
    } finally {
      requests.remove(id);
    }
  }

  private static List<Member> gather(
      CloseableQueue<BootstrapMessage.NodeList> pages, Deadline deadline) throws IOException {
    List<Member> members = new ArrayList<>();
    for (boolean last = false; !last; ) {
      BootstrapMessage.NodeList page = pages.take(deadline);
      if (page == null || members.size() > MAX_NODES) {
        throw unfinished();
      }
      page.entries().forEach(entry -> members.add(new ListedNode(entry)));
      last = page.last();
    }
    return members;
  }

  static IOException unfinished() {
    return new IOException("the rendezvous did not finish its list of nodes");
  }

  void receive(BootstrapMessage.NodeList page) {
    CloseableQueue<BootstrapMessage.NodeList> request = requests.get(page.request());
    if (request != null) {
      request.offer(page);
    }
  }

  /** Fails the pending requests. */
  void fail(SetupException reason) {
    requests.values().forEach(request -> request.close(() -> reason));
  }
}
