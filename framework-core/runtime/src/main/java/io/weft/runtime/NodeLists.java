package io.weft.runtime;

import io.weft.Member;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The questions for the grid's nodes that await their answer, which comes in pages. */
final class NodeLists {

  private static final int MAX_NODES = 1_000_000;

  interface Sender {
    void send(BootstrapMessage question) throws Refusal;
  }

  private record Listed(String name, String address, Instant since) implements Member {}

  private final AtomicLong lastRequest = new AtomicLong();
  private final Map<Long, Mailbox<BootstrapMessage.NodeList>> requests = new ConcurrentHashMap<>();

  /** Asks for all nodes, and returns them sorted by name. */
  List<Member> ask(Sender rendezvous) throws IOException {
    long id = lastRequest.incrementAndGet();
    Mailbox<BootstrapMessage.NodeList> pages = new Mailbox<>();
    requests.put(id, pages);
    try {
      rendezvous.send(new BootstrapMessage.ListNodes(id, "*"));
      return gather(pages);
    } catch (Refusal e) {
      throw new IOException(e.reason());
    } finally {
      requests.remove(id);
    }
  }

  private static List<Member> gather(Mailbox<BootstrapMessage.NodeList> pages) throws IOException {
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
    Mailbox<BootstrapMessage.NodeList> request = requests.get(page.request());
    if (request != null) {
      request.offer(page);
    }
  }

  /** Fails the questions that are open now. */
  void fail(Refusal reason) {
    requests.values().forEach(request -> request.close(() -> reason));
  }
}
