package io.weft.it;

import io.weft.Node;
import io.weft.Weft;
import io.weft.authority.Authority;
import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Fills the heap of this process for a while, under a node and a server. */
final class HeapShortage {
  /** The longest pause of a periodic task. */
  private static final long LONGEST_PAUSE_NANOS = 2_000_000_000L;

  private static Object[] ballast;

  /** Tells how far a timer thread has got, without allocating. */
  private static final class Probe implements Runnable {
    private long lastRunNanos = System.nanoTime();

    /** Every task that was due before this moment has had its turn. */
    volatile long doneUntilNanos = lastRunNanos;

    @Override
    public void run() {
      doneUntilNanos = lastRunNanos;
      lastRunNanos = System.nanoTime();
    }
  }

  private HeapShortage() {}

  /** Fails unless a node sees a new ticket afterwards, and the server sees that ticket expire. */
  static void checkPeriodicTasksSurvive() throws Exception {
    InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    Authority authority = Authority.create(List.of(new InetSocketAddress(anyPort.getAddress(), 1)));
    try (Rendezvous server = Rendezvous.startQuietly(authority.rendezvousTicket(), anyPort);
        Node node =
            Weft.builder()
                .ticket(issue(authority, server, "before", Duration.ofHours(1)))
                .name("renewing")
                .join()) {
      fillUntilEveryTaskHasRun();

      issue(authority, server, "after", Duration.ofHours(1));
      await("renewed", () -> node.owner().equals("after"));

      try (Node expiring = joinShortlyBeforeExpiry(authority, server)) {
        await("expired", () -> expiring.rendezvous().toString().contains("expired"));
      }
    }
  }

  private static Node joinShortlyBeforeExpiry(Authority authority, Rendezvous server)
      throws IOException {
    for (int seconds = 2; ; seconds *= 2) {
      Path brief = issue(authority, server, "brief", Duration.ofSeconds(seconds));
      try {
        return Weft.builder().ticket(brief).name("expiring").join();
      } catch (IOException e) {
        // On a busy machine the ticket can expire first.
        if (seconds == 8) {
          throw e;
        }
      }
    }
  }

  private static Path issue(Authority authority, Rendezvous server, String owner, Duration lifetime)
      throws IOException {
    String ticket =
        authority.invite("lab", "*", owner, lifetime, List.of(server.address())).encode();
    Path draft = Files.writeString(Files.createTempFile(Path.of(""), "draft", ""), ticket);
    Path file = Path.of(owner.equals("brief") ? "brief.ticket" : "renewing.ticket");
    return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  private static void await(String event, BooleanSupplier happened) throws InterruptedException {
    for (Deadline end = Deadline.after(Duration.ofSeconds(30)); !happened.getAsBoolean(); ) {
      if (end.expired()) {
        throw new AssertionError("the ticket has not " + event);
      }
      Thread.sleep(20);
    }
    System.out.println(event);
  }

  private static void fillUntilEveryTaskHasRun() throws InterruptedException {
    Probe prompt = new Probe();
    Probe files = new Probe();
    List<PeriodicTask> probes =
        List.of(
            PeriodicTask.of(Duration.ofMillis(20), prompt).start(),
            PeriodicTask.usingFiles(Duration.ofMillis(20), files).start());
    awaitTimers(prompt, files, 0); // Linking these calls takes memory.
    for (int size = 1 << 16; size > 0; size /= 4) {
      try {
        while (true) {
          Object[] more = new Object[size];
          more[0] = ballast;
          ballast = more;
        }
      } catch (OutOfMemoryError full) {
        // Smaller arrays fill the rest.
      }
    }
    awaitTimers(prompt, files, LONGEST_PAUSE_NANOS);
    ballast = null;
    probes.forEach(PeriodicTask::cancel);
  }

  private static void awaitTimers(Probe one, Probe other, long nanos) throws InterruptedException {
    long end = System.nanoTime() + nanos;
    do {
      Thread.sleep(10);
    } while (one.doneUntilNanos - end < 0 || other.doneUntilNanos - end < 0);
  }
}
