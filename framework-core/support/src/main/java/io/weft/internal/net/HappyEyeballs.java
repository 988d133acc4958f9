package io.weft.internal.net;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tries several ways to open a link, each a little after the one before, and keeps the first. */
public final class HappyEyeballs {
  /** One way. Its thread is interrupted once another has won. */
  public interface Way {
    Link open() throws IOException;
  }

  private record Entrant(String name, Way way) {}

  private final Duration stagger;
  private final Deadline deadline;
  private final List<Entrant> entrants = new ArrayList<>();

  // Guarded by this.
  private final Map<String, String> reasons = new LinkedHashMap<>();
  private @Nullable Link winner;
  private int running;
  private boolean over;

  public HappyEyeballs(Duration stagger, Deadline deadline) {
    this.stagger = stagger;
    this.deadline = deadline;
  }

  /** Makes a race between the addresses of one host. */
  public static HappyEyeballs addresses(Deadline deadline) {
    // Longer than a round trip within a site, and short against a dead interface's timeout.
    return new HappyEyeballs(Duration.ofMillis(100), deadline);
  }

  public synchronized void enter(String name, Way way) {
    reasons.put(name, "no answer in time");
    entrants.add(new Entrant(name, way));
  }

  /** Adds an address, which is only reported if there is a reason not to dial it. */
  public synchronized void enter(InetSocketAddress address, Optional<String> whyNot, Way way) {
    if (whyNot.isPresent()) {
      reasons.put(Text.hostPort(address), "not dialled: " + whyNot.get());
    } else {
      enter(Text.hostPort(address), way);
    }
  }

  /** Returns the first link, or throws with each way and its reason. */
  public Link run() throws IOException {
    return run((name, reason) -> name + " (" + reason + ")");
  }

  /** The same, with the words for a way's name and reason. */
  public synchronized Link run(BinaryOperator<String> wording) throws IOException {
    List<Thread> threads = new ArrayList<>();
    try {
      for (int i = 0; i < entrants.size() && winner == null; i++) {
        Entrant entrant = entrants.get(i);
        running++;
        threads.add(Thread.ofVirtual().name("weft-dial").start(() -> attempt(entrant)));
        awaitFewerThan(running, deadline.atMost(stagger));
      }
      awaitFewerThan(1, deadline);
    } catch (InterruptedException e) {
      Resources.closeQuietly(winner);
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    } finally {
      over = true;
      threads.forEach(Thread::interrupt);
    }
    if (winner == null) {
      throw new ConnectException(
          reasons.entrySet().stream()
              .map(entry -> wording.apply(entry.getKey(), entry.getValue()))
              .collect(Collectors.joining(", ")));
    }
    return winner;
  }

  private void attempt(Entrant entrant) {
    try {
      Link link = entrant.way().open();
      if (!win(link)) {
        link.close();
      }
    } catch (IOException | RuntimeException e) {
      lose(entrant, Text.reason(e));
    }
  }

  private synchronized boolean win(Link link) {
    if (over || winner != null) {
      return false;
    }
    winner = link;
    notifyAll();
    return true;
  }

  private synchronized void lose(Entrant entrant, String reason) {
    reasons.put(entrant.name(), reason);
    running--;
    notifyAll();
  }

  private synchronized void awaitFewerThan(int count, Deadline until) throws InterruptedException {
    while (winner == null && running >= count && !until.expired()) {
      wait(until.timeoutMillis());
    }
  }
}
