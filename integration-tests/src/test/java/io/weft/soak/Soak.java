package io.weft.soak;

import io.weft.lab.LabProcess;
import io.weft.spi.Deadline;
import io.weft.spi.Quantities;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** Loads a grid for a long time, and compares what it holds before and after. */
@Command(
    name = "scripts/soak",
    description = "Makes many connections while nodes come, go and die and every port gets junk.",
    footer =
        "%nThe exit status is 1 after a wrong byte, a failure that churn cannot explain, or a leak.")
final class Soak {
  private static final Duration WARM_UP = Duration.ofSeconds(15);

  /** Longer than the 30 s for which an unused trunk stays. */
  private static final Duration REST = Duration.ofSeconds(35);

  /** Twice the 60 s for which a stream waits for a new path. */
  private static final Duration LONGEST_REST = Duration.ofMinutes(2);

  @Option(names = "--time", description = "How long the load lasts (default: 30m).")
  Duration time = Duration.ofMinutes(30);

  @Option(
      names = "--connections",
      description = "The least number, spread over that time (default: 100000 for each 30m).")
  long connections;

  @Option(names = "--seed", description = "Chooses the stacks, bytes and junk (default: 1).")
  long seed = 1;

  @Option(names = "--help", usageHelp = true, description = "Shows this help.")
  boolean help;

  /** What this process and the visitors count. */
  private final EventCounts tally = new EventCounts();

  public static void main(String[] args) throws IOException, InterruptedException {
    Soak soak = new Soak();
    CommandLine parser =
        new CommandLine(soak).registerConverter(Duration.class, Quantities::duration);
    try {
      if (CommandLine.printHelpIfRequested(parser.parseArgs(args))) {
        return;
      }
      if (!soak.time.isPositive() || soak.connections < 0) {
        throw new ParameterException(parser, "--time and --connections must be positive");
      }
    } catch (ParameterException e) {
      System.err.println("scripts/soak: " + e.getMessage());
      System.exit(2);
    }
    List<String> faults = soak.run();
    System.out.println(faults.isEmpty() ? "passed" : "FAILED: " + String.join("; ", faults));
    System.exit(faults.isEmpty() ? 0 : 1);
  }

  private List<String> run() throws IOException, InterruptedException {
    long wanted = connections > 0 ? connections : Math.ceilDiv(time.toMillis(), 18);
    SplittableRandom random = new SplittableRandom(seed);
    PortScanner junk = new PortScanner(tally);
    try (SoakGrid cast = new SoakGrid()) {
      cast.start();
      load(cast, junk, random, WARM_UP, 500);
      Thread.sleep(REST);
      Map<String, EventCounts> start = cast.levels();
      start.forEach((name, level) -> System.out.println("start, " + name + ": " + level));

      long made = load(cast, junk, random, time, wanted);
      List<String> faults = new ArrayList<>(awaitLevels(cast, start));
      EventCounts all = cast.askStayers("tally").addAll(tally.toString());
      System.out.println(made + " connections between the nodes that stay, or with their guests");
      System.out.println("in all, with the warm-up: " + all);
      if (made < wanted) {
        faults.add("only " + made + " of " + wanted + " connections were made");
      }
      for (String kind : List.of(EventCounts.WRONG, EventCounts.FAILED)) {
        if (all.get(kind) > 0) {
          faults.add(all.get(kind) + " " + kind);
        }
      }
      return faults;
    }
  }

  /** Returns how many connections it made. If it falls behind, it takes up to twice as long. */
  private long load(
      SoakGrid cast, PortScanner junk, SplittableRandom random, Duration length, long wanted)
      throws IOException, InterruptedException {
    long before = cast.askStayers("tally").get(EventCounts.DONE);
    Duration period = length.multipliedBy(SoakProcess.STAYERS.size()).dividedBy(wanted);
    for (String name : SoakProcess.STAYERS) {
      cast.lasting.get(name).ask("work " + random.nextLong() + " " + period);
    }
    AtomicInteger visits = new AtomicInteger();
    try (WorkerThreads crew = new WorkerThreads(random.nextLong(), tally)) {
      crew.start(1, Duration.ofMillis(200), junk::scan);
      crew.start(
          1, Duration.ZERO, own -> cast.visit(own, visits.getAndIncrement() % 2 == 0, tally));
      Deadline end = Deadline.after(length);
      Deadline latest = Deadline.after(length.multipliedBy(2));
      long made = 0;
      for (int second = 1; !latest.expired() && !(end.expired() && made >= wanted); second++) {
        Thread.sleep(1000);
        made = cast.askStayers("tally").get(EventCounts.DONE) - before;
        if (second % 60 == 0) {
          System.out.println(made + " connections after " + second / 60 + " min");
        }
      }
    }
    junk.hangUp();
    // A process that starts removes what killed ones have left.
    cast.visit(random, false, tally);
    long made = cast.askStayers("rest").get(EventCounts.DONE) - before;
    cast.askStayers("fill");
    return made;
  }

  private static List<String> awaitLevels(SoakGrid cast, Map<String, EventCounts> start)
      throws IOException, InterruptedException {
    Deadline deadline = Deadline.after(LONGEST_REST);
    Map<String, EventCounts> end;
    List<String> leaks = new ArrayList<>();
    do {
      Thread.sleep(5000);
      end = cast.levels();
      leaks.clear();
      end.forEach(
          (name, level) ->
              ResourceLevel.excess(start.get(name), level)
                  .forEach(leak -> leaks.add(name + ": " + leak)));
    } while (!leaks.isEmpty() && !deadline.expired());
    end.forEach((name, level) -> System.out.println("end, " + name + ": " + level));
    if (!leaks.isEmpty()) {
      for (Map.Entry<String, LabProcess> process : cast.lasting.entrySet()) {
        System.out.println(process.getKey() + " holds " + process.getValue().ask("holdings"));
      }
    }
    return leaks;
  }
}
