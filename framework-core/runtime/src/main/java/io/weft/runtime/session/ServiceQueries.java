package io.weft.runtime.session;

import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Asks one peer which services this node may use there, and answers its own such requests. */
final class ServiceQueries {
  private static final int PAGE_BYTES = 32 * 1024;
  private static final int FIELD_HEADER_BYTES = 3;

  /** Every TCP port, and as many names again. */
  private static final int MAX_SERVICES = 128 * 1024;

  private record Pending(SignalChannel channel, CloseableQueue<Signal.Services> answer) {}

  private final Supplier<List<String>> usableByPeer;
  private final AtomicLong lastId = new AtomicLong();
  private final Map<Long, Pending> pending = new ConcurrentHashMap<>();

  /** Answers with the sorted names from {@code usableByPeer}. */
  ServiceQueries(Supplier<List<String>> usableByPeer) {
    this.usableByPeer = usableByPeer;
  }

  List<String> ask(SignalChannel channel, Deadline deadline) throws IOException {
    List<String> names = new ArrayList<>();
    for (boolean more = true; more; ) {
      Signal.Services page = askAfter(names.isEmpty() ? "" : names.getLast(), channel, deadline);
      names.addAll(page.names());
      if (names.size() > MAX_SERVICES) {
        throw new ProtocolException("the node lists more than " + MAX_SERVICES + " services");
      }
      more = page.more() && !page.names().isEmpty();
    }
    return List.copyOf(names);
  }

  private Signal.Services askAfter(String after, SignalChannel channel, Deadline deadline)
      throws IOException {
    long id = lastId.incrementAndGet();
    Pending request = new Pending(channel, new CloseableQueue<>());
    pending.put(id, request);
    try {
      channel.send(new Signal.ListServices(id, after));
      Signal.Services page = request.answer.take(deadline);
      if (page == null) {
        throw new SocketTimeoutException("it did not answer in time");
      }
      return page;
    } finally {
      pending.remove(id);
    }
  }

  void receive(SignalChannel channel, Signal.ServiceSignal signal) {
    switch (signal) {
      case Signal.ListServices request -> channel.trySend(page(request));
      case Signal.Services page -> {
        Pending request = pending.remove(page.id());
        if (request != null) {
          request.answer.offer(page);
        }
      }
    }
  }

  private Signal.Services page(Signal.ListServices request) {
    List<String> names = new ArrayList<>();
    int bytes = 0;
    for (String name : usableByPeer.get()) {
      if (name.compareTo(request.after()) > 0) {
        bytes += FIELD_HEADER_BYTES + name.getBytes(StandardCharsets.UTF_8).length;
        if (bytes > PAGE_BYTES) {
          return new Signal.Services(request.id(), names, true);
        }
        names.add(name);
      }
    }
    return new Signal.Services(request.id(), names, false);
  }

  /** Fails the requests on a channel that has ended. */
  void fail(SignalChannel channel, SetupException reason) {
    pending.values().stream()
        .filter(request -> request.channel.equals(channel))
        .forEach(request -> request.answer.close(() -> reason));
  }
}
