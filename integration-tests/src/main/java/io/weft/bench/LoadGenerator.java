package io.weft.bench;

import io.weft.Grid;
import io.weft.NodeName;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * The load process of {@link ScaleRow}: many {@link SimulatedNode}s that send each other messages.
 * It prints a line when all have joined, one when a steady spell starts, one with its {@link
 * Traffic}, and one with the number of failed attempts when all are back from a restart.
 */
final class LoadGenerator implements SimulatedNode.Witness {
  static final int MESSAGES_PER_SECOND = 1000;

  /** About the greeting with which one node introduces itself to another. */
  private static final int PAYLOAD_BYTES = 1024;

  private static final Duration LONGEST_WAIT = Duration.ofSeconds(170);
  private static final Duration LAST_ARRIVALS = Duration.ofSeconds(1);

  /** Messages flow for a third of the spell's length before it starts. */
  private static final int WARM_UP_SHARE = 3;

  /** What arrived of the messages that were due in one spell, and how long after they were due. */
  record Traffic(double perSecond, double medianMillis, double slowestPercentMillis) {
    static Traffic parse(String line) {
      double[] values = Stream.of(line.split(" ")).mapToDouble(Double::parseDouble).toArray();
      return new Traffic(values[0], values[1], values[2]);
    }

    String line() {
      return perSecond + " " + medianMillis + " " + slowestPercentMillis;
    }
  }

  private final int size;
  private final List<SimulatedNode> nodes = new ArrayList<>();
  private final AtomicInteger present = new AtomicInteger();
  private final AtomicInteger losses = new AtomicInteger();
  private final AtomicInteger failures = new AtomicInteger();
  private final AtomicInteger pongs = new AtomicInteger();
  private final Semaphore allJoined = new Semaphore(0);
  private final Queue<Long> delays = new ConcurrentLinkedQueue<>();

  private LoadGenerator(int size) {
    this.size = size;
  }

  /** Takes the server's port, a file of tickets, the number of nodes, and the spell's length. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler(
        (_, e) -> {
          System.err.println(e);
          Runtime.getRuntime().halt(1);
        });
    LoadGenerator crowd = new LoadGenerator(Integer.parseInt(args[2]));
    var server = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]));
    crowd.gather(server, Files.readAllLines(Path.of(args[1])));
    crowd.awaitAll();
    System.out.println("joined");

    Duration spell = Duration.parse(args[3]);
    long countFrom = System.nanoTime() + spell.toNanos() / WARM_UP_SHARE;
    Thread.ofPlatform().daemon().start(() -> crowd.chatter(countFrom, spell));
    TimeUnit.NANOSECONDS.sleep(countFrom - System.nanoTime());
    System.out.println("counting");
    Thread.sleep(spell.plus(LAST_ARRIVALS));
    System.out.println(crowd.traffic(spell).line());

    crowd.failures.set(0);
    crowd.awaitAll();
    System.out.println(crowd.failures);
    Thread.sleep(LONGEST_WAIT);
  }

  private void gather(InetSocketAddress server, List<String> tickets) throws IOException {
    List<Trust> trusts = new ArrayList<>();
    for (String ticket : tickets) {
      trusts.add(new Trust(Ticket.load(ticket)));
    }
    for (int i = 0; i < size; i++) {
      NodeName name = new NodeName("crowd-" + i, Grid.SITE);
      nodes.add(new SimulatedNode(name, server, trusts.get(i % trusts.size()), this));
    }
    nodes.forEach(Thread::startVirtualThread);
  }

  private void awaitAll() throws InterruptedException {
    if (!allJoined.tryAcquire(LONGEST_WAIT.toSeconds(), TimeUnit.SECONDS)) {
      throw new IllegalStateException(
          "%s of %d nodes are joined, after %s failed attempts".formatted(present, size, failures));
    }
  }

  /** A message carries the time when it was due, so one that is sent late counts as slow. */
  private void chatter(long countFrom, Duration spell) {
    Random random = new Random(1);
    for (long due = System.nanoTime(); ; due += 1_000_000_000 / MESSAGES_PER_SECOND) {
      for (long early; (early = due - System.nanoTime()) > 0; ) {
        LockSupport.parkNanos(early);
      }
      boolean counts = due - countFrom >= 0 && due - countFrom < spell.toNanos();
      byte[] payload =
          ByteBuffer.allocate(PAYLOAD_BYTES).putLong(due).put((byte) (counts ? 1 : 0)).array();
      nodes.get(random.nextInt(size)).route(nodes.get(random.nextInt(size)).name, payload);
    }
  }

  private Traffic traffic(Duration spell) {
    boolean pingsWereDue = spell.compareTo(BootstrapTiming.PING_EVERY) > 0;
    if (losses.get() > 0 || delays.isEmpty() || (pingsWereDue && pongs.get() < size)) {
      throw new IllegalStateException(
          "%s nodes were dropped, %s pings answered and %d messages delivered"
              .formatted(losses, pongs, delays.size()));
    }
    double[] millis = delays.stream().mapToDouble(nanos -> nanos / 1e6).sorted().toArray();
    return new Traffic(
        millis.length * 1000.0 / spell.toMillis(),
        Samples.median(millis),
        millis[millis.length * 99 / 100]);
  }

  @Override
  public void joined() {
    if (present.incrementAndGet() == size) {
      allJoined.release();
    }
  }

  @Override
  public void lost() {
    present.decrementAndGet();
    losses.incrementAndGet();
  }

  @Override
  public void failedToJoin() {
    failures.incrementAndGet();
  }

  @Override
  public void ponged() {
    pongs.incrementAndGet();
  }

  @Override
  public void received(byte[] payload) {
    ByteBuffer message = ByteBuffer.wrap(payload);
    long delay = System.nanoTime() - message.getLong();
    if (message.get() == 1) {
      delays.add(delay);
    }
  }
}
