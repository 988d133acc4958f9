package io.weft.support.fabric;

import io.weft.spi.Deadline;
import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The port that reached one peer after a better one had failed, so that the next connections do not
 * wait for the same failure. It is kept for each role, since an acceptor's choice depends on the
 * initiator's.
 */
final class PortMemory implements Closeable {
  /** What an initiator, which chooses first, gives as the peer's port. */
  static final String NOT_CHOSEN = "";

  private static final Duration KEEP = Duration.ofMinutes(5);

  private record Choice(String peersPort, String port, Deadline until) {}

  private final Map<Boolean, Choice> byRole = new ConcurrentHashMap<>();

  /** Returns a list that may be changed, with the remembered port first. */
  List<Fabric.Port> sort(String peersPort, List<Fabric.Port> ports) {
    List<Fabric.Port> sorted = new ArrayList<>(ports);
    Choice choice = byRole.get(peersPort.equals(NOT_CHOSEN));
    if (choice != null && choice.peersPort.equals(peersPort) && !choice.until.expired()) {
      sorted.sort(Comparator.comparing(port -> !port.name().equals(choice.port)));
    }
    return sorted;
  }

  void remember(String peersPort, Fabric.Port port) {
    byRole.put(
        peersPort.equals(NOT_CHOSEN), new Choice(peersPort, port.name(), Deadline.after(KEEP)));
  }

  @Override
  public void close() {}
}
