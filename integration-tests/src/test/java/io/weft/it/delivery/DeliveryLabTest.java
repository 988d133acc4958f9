package io.weft.it.delivery;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.it.delivery.DeliveryCase.Ending;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;

/**
 * Written bytes arrive or the writer is told, on a network that loses packets. The scenarios mostly
 * wait, so they run side by side, each with a writer on a host of its own. {@code -Dweft.seed=N}
 * deals other random cases.
 */
@NeedsRoot
@Timeout(600)
class DeliveryLabTest {
  /** All tickets are of one site, so that plain stacks are allowed. */
  static final String SITE = "far";

  private static final List<String> ON_HOST = List.of("shm", "unix", "tls/shm", "lz4/shm");
  private static final List<String> DIRECT =
      List.of(
          "tcp",
          "tls/tcp",
          "reverse",
          "tls/reverse",
          "lz4/tcp",
          "deflate/tcp",
          "zstd/tls/tcp",
          "mux/tcp",
          "resume/tcp",
          "parallel/tls/tcp",
          "mux/resume/tls/tcp",
          "resume/parallel/tls/tcp");
  private static final List<String> BEHIND_NAT =
      List.of("tls/splice", "tls/relay", "mux/resume/tls/relay");
  private static final List<String> SOCKS = List.of("tls/socks", "mux/resume/tls/socks");

  /** The lab's HTTP proxy connects only to the port of the rendezvous. */
  private static final List<String> HTTP = List.of("tls/relay", "mux/resume/tls/relay");

  private static final List<String> SSH = List.of("tls/ssh", "mux/resume/tls/ssh");

  /** With 25 pairs of site and stack, and 3 endings, that makes 225 cases. */
  private static final int ROUNDS = 3;

  private static final String LOSS = "numgen random mod 100 < 4";
  private static final String EVERYTHING = "";

  private interface Scenario {
    void run() throws Exception;
  }

  private final long seed = Long.getLong("weft.seed", 1);
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final List<DynamicTest> tests = new ArrayList<>();
  private final AtomicInteger ids = new AtomicInteger();
  private Lab lab;
  private LabGrid grid;
  private LabHost readersHost;
  private WeftProcess reader;

  @BeforeEach
  void startTheReader() throws Exception {
    lab = Lab.open();
    grid = new LabGrid(lab);
    readersHost = lab.site(SITE, SiteKind.OPEN).host("reader");
    reader = new WeftProcess(java(readersHost, CaseReader.class, List.of()));
    reader.awaitOut("listening");
  }

  @AfterEach
  void closeTheLab() throws IOException {
    threads.shutdownNow();
    lab.close();
    threads.close();
  }

  @TestFactory
  List<DynamicTest> writtenBytes() throws IOException {
    start(
        "are reported when Node.close() finds the network gone",
        () -> cutForGood(Ending.CLOSE_NODE));
    start("are reported when an exit finds the network gone", () -> cutForGood(Ending.EXIT));
    start("reach a reader that is slow for longer than the timeout", this::verySlowReader);
    start(
        "outlast a second of loss at a close, amid heartbeats",
        () -> briefCut(Ending.CLOSE, Ending.CLOSE_NODE));
    start("outlast a second of loss at an exit, amid heartbeats", () -> briefCut(Ending.EXIT));
    start("leave a Weft socket on a slow link after main has returned", this::socketAtExit);
    Random random = new Random(seed);
    List<DeliveryCase> onHost = deal(ON_HOST, random);
    start(
        "arrive on one host",
        () -> assertDelivered(connect(readersHost, onHost).type("\n"), onHost));
    startLossy(SiteKind.OPEN, deal(DIRECT, random));
    startLossy(SiteKind.NAT, deal(BEHIND_NAT, random));
    startLossy(SiteKind.SOCKS_ONLY, deal(SOCKS, random));
    startLossy(SiteKind.HTTP_ONLY, deal(HTTP, random));
    startLossy(SiteKind.SSH_ONLY, deal(SSH, random));
    return tests;
  }

  private List<DeliveryCase> deal(List<String> stacks, Random random) {
    List<DeliveryCase> cases = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      for (String stack : stacks) {
        for (Ending ending : Ending.values()) {
          int bytes = 1 + random.nextInt(1 << random.nextInt(8, 20));
          cases.add(
              new DeliveryCase(
                  ids.incrementAndGet(),
                  stack,
                  ending,
                  bytes,
                  random.nextInt(3000),
                  random.nextInt(2000),
                  random.nextInt(4) > 0));
        }
      }
    }
    return cases;
  }

  /** No cut lasts here, so an error at the writer is a failure too. */
  private void startLossy(SiteKind kind, List<DeliveryCase> cases) {
    start(
        "arrive through random loss from a site of kind " + kind + ", with seed " + seed,
        () -> {
          LabHost host = newHost(kind);
          WeftProcess writer = connect(host, cases);
          LabHost gateway = host.site().gateway();
          drop(gateway, "wan", LOSS);
          assertDelivered(writer.type("\n"), cases);
          assertDropped(gateway);
        });
  }

  /** Only the writer's packets are lost, so heartbeats keep reaching its closed connections. */
  private void briefCut(Ending... endings) throws Exception {
    LabHost host = newHost(SiteKind.OPEN);
    LabHost gateway = host.site().gateway();
    List<DeliveryCase> cases = smallCases(endings);
    WeftProcess writer = connect(host, cases);
    drop(gateway, "wan", "ip daddr " + readersHost.address());
    writer.type("\n").awaitOut("written");
    Thread.sleep(Duration.ofSeconds(1));
    assertDropped(gateway);
    gateway.shell("nft delete table inet loss");
    assertDelivered(writer, cases);
  }

  private void cutForGood(Ending ending) throws Exception {
    LabHost host = newHost(SiteKind.OPEN);
    List<DeliveryCase> cases =
        ending == Ending.EXIT ? smallCases(ending) : smallCases(Ending.CLOSE, ending);
    WeftProcess writer = connect(host, cases);
    drop(host, "eth0", EVERYTHING);
    writer.type("\n").process().waitFor();
    writer.assertExit(ending == Ending.EXIT ? 1 : 0);
    for (DeliveryCase plan : cases) {
      String told = plan.ending() == Ending.EXIT ? writer.err() : writer.out();
      String top = plan.stack().replaceFirst("resume/.*", "resume");
      String expected =
          plan.ending() == Ending.CLOSE
              ? "not delivered: " + plan
              : "reader.far (4000, over " + top + ") did not deliver all that was written: ";
      assertTrue(told.contains(expected), () -> expected + " is missing from " + writer);
    }
  }

  /** More bytes than the reader's node reads ahead, so its application sets the pace. */
  private void verySlowReader() throws Exception {
    List<DeliveryCase> cases =
        List.of(
            new DeliveryCase(
                ids.incrementAndGet(),
                "deflate/tcp",
                Ending.CLOSE_NODE,
                36 << 20,
                0,
                40_000,
                false));
    assertDelivered(connect(newHost(SiteKind.OPEN), cases).type("\n"), cases);
  }

  private void socketAtExit() throws Exception {
    LabHost host = newHost(SiteKind.OPEN);
    host.shell("tc qdisc add dev eth0 root tbf rate 10mbit burst 16kb limit 2mb");
    DeliveryCase plan =
        new DeliveryCase(ids.incrementAndGet(), "tls/tcp", Ending.EXIT, 1_000_000, 0, 0, true);
    ProcessBuilder builder = java(host, SocketWriter.class, List.of(plan));
    builder.environment().put("WEFT_ASSEMBLY", plan.stack());
    assertQuiet(new WeftProcess(builder));
    assertEquals("tls/tcp: all bytes, then a clean end", outcome(plan));
  }

  private List<DeliveryCase> smallCases(Ending... endings) {
    List<DeliveryCase> cases = new ArrayList<>();
    for (Ending ending : endings) {
      for (String stack : List.of("tcp", "tls/tcp", "mux/resume/tls/tcp")) {
        cases.add(new DeliveryCase(ids.incrementAndGet(), stack, ending, 1000, 0, 0, true));
      }
    }
    return cases;
  }

  private void assertDelivered(WeftProcess writer, List<DeliveryCase> cases) throws Exception {
    assertQuiet(writer);
    assertEquals("connected\nwritten\n", writer.out());
    for (DeliveryCase plan : cases) {
      String end = plan.ending() == Ending.EXIT ? "an error" : "a clean end";
      assertEquals(plan.stack() + ": all bytes, then " + end, outcome(plan), plan::toString);
    }
  }

  private static void assertQuiet(WeftProcess writer) throws InterruptedException {
    writer.process().waitFor();
    assertFalse(writer.assertExit(0).err().contains("deliver"), writer::toString);
  }

  private String outcome(DeliveryCase plan) throws InterruptedException {
    return reader.awaitOut("(?m)^" + plan.id() + " (.*)\n").group(1);
  }

  private WeftProcess connect(LabHost host, List<DeliveryCase> cases) throws Exception {
    WeftProcess writer = new WeftProcess(java(host, CaseWriter.class, cases));
    // Many JVMs start at once, which can take longer than awaitOut allows.
    while (writer.out().isEmpty() && !writer.process().waitFor(Duration.ofMillis(50))) {
      // It is still connecting.
    }
    writer.awaitOut("connected");
    return writer;
  }

  private ProcessBuilder java(LabHost host, Class<?> main, List<DeliveryCase> cases)
      throws IOException {
    ProcessBuilder builder =
        grid.java(host, main, cases.stream().map(Object::toString).toArray(String[]::new));
    List<String> stacks =
        Stream.of(ON_HOST, DIRECT, BEHIND_NAT, SOCKS, HTTP, SSH)
            .flatMap(List::stream)
            .distinct()
            .toList();
    // With the default patience, the hosts that are cut off would wait for a minute.
    String site =
        "<site><settings>%s<resume patience='20s'/></settings>%s</site>"
            .formatted(
                host.site().settings(),
                "<rule channel='data' use='" + String.join(" ", stacks) + "'/>");
    Path file = Files.writeString(Files.createTempFile(host.home(), "site", ".xml"), site);
    builder.environment().put("WEFT_SITE_FILE", file.toString());
    builder.environment().put("WEFT_TICKET", grid.ticket(SITE));
    return builder;
  }

  private LabHost newHost(SiteKind kind) throws IOException {
    return lab.site("site" + ids.incrementAndGet(), kind).host("writer");
  }

  /** Drops the packets that match as they enter or leave by a device. */
  private static void drop(LabHost host, String device, String match) throws IOException {
    host.shell(
        "nft \"$1\"",
        """
        table inet loss {
          chain entering { type filter hook prerouting priority 0; iifname %1$s %2$s counter drop; }
          chain leaving { type filter hook postrouting priority 0; oifname %1$s %2$s counter drop; }
        }
        """
            .formatted(device, match));
  }

  private static void assertDropped(LabHost host) throws IOException {
    String counters = host.shell("nft list table inet loss");
    assertTrue(Pattern.compile("packets [1-9]").matcher(counters).find(), "no packet was dropped");
  }

  private void start(String name, Scenario scenario) {
    Future<?> outcome =
        threads.submit(
            () -> {
              scenario.run();
              return null;
            });
    tests.add(dynamicTest(name, outcome::get));
  }
}
