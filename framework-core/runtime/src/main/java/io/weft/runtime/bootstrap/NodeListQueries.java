package io.weft.runtime.bootstrap;

import io.weft.Member;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Matches the pages of the rendezvous's node list to the requests that are waiting for them. */
final class NodeListQueries {
  private static final int MAX_NODES = 1_000_000;

  interface Sender {
    void send(BootstrapMessage question) throws SetupException;
  }

  private record Listed(String name, String address, Instant since) implements Member {}

  private final AtomicLong lastRequest = new AtomicLong();
  private final Map<Long, CloseableQueue<BootstrapMessage.NodeList>> requests =
      new ConcurrentHashMap<>();

  /** Asks for all nodes, and returns them sorted by name. */
  List<Member> ask(Sender rendezvous) throws IOException {
    long id = lastRequest.incrementAndGet();
    CloseableQueue<BootstrapMessage.NodeList> pages = new CloseableQueue<>();
    requests.put(id, pages);
    try {
      rendezvous.send(new BootstrapMessage.ListNodes(id, "*"));
      return gather(pages);
    } catch (SetupException e) {
      throw new IOException(e.reason());
    } finally {
      requests.remove(id);
    }
  }

  private static List<Member> gather(CloseableQueue<BootstrapMessage.NodeList> pages)
      throws IOException {
    List<Member> members = new ArrayList<>();
    Deadline deadline = Deadline.after(BootstrapTiming.ANSWER_TIME);
    for (boolean last = false; !last; ) {
      BootstrapMessage.NodeList page = pages.take(deadline);
      if (page == null || members.size() > MAX_NODES) {
        throw new IOException("the rendezvous did not finish its list of nodes");
      }
      for (var entry : page.entries()) {
        members.add(new Listed(entry.name().toString(), entry.address(), entry.since()));
      }
      last = page.last();
    }
    members.sort(Comparator.comparing(Member::name));
    return members;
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
