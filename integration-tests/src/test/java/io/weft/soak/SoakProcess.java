package io.weft.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.cli.Main;
import io.weft.testkit.ResourceSnapshot;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A process of the soak: the rendezvous, one of two nodes that stay, or a visitor. It answers each
 * line of its input with a line, and ends with its input.
 */
final class SoakProcess {
  static final List<String> STAYERS = List.of("a.east", "b.east");
  static final List<String> VISITORS = List.of("visitor.east", "visitor.west");

  /** For each node that stays. A rendezvous remembers 4,096 ended names, which is no leak. */
  private static final int GUEST_NAMES = 64;

  private final EventCounts tally = new EventCounts();
  private final String name;
  private SoakNode caller;
  private WorkerThreads crew = new WorkerThreads(0, tally);

  private SoakProcess(String name) {
    this.name = name;
  }

  /** Takes a node's full name, or the arguments of {@code weft rendezvous}. */
  public static void main(String[] args) throws Exception {
    SoakProcess actor = new SoakProcess(args[0]);
    if (args.length > 1) {
      Thread.ofPlatform().daemon().start(() -> Main.main(args));
    } else {
      actor.caller = actor.join(args[0]);
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(actor.obey(line.split(" ", -1)));
    }
    actor.crew.close();
    if (actor.caller != null) {
      actor.caller.close();
    }
    System.out.println(actor.tally);
    System.exit(0);
  }

  private SoakNode join(String fullName) throws IOException {
    String[] parts = fullName.split("\\.", -1);
    NodeBuilder builder = Weft.builder().ticket(parts[1] + ".ticket").name(parts[0]);
    return new SoakNode(builder.waitFor(Duration.ZERO).join(), tally);
  }

  private Object obey(String[] words) throws IOException, InterruptedException {
    switch (words[0]) {
      case "work" -> work(Long.parseLong(words[1]), Duration.parse(words[2]));
      case "rest" -> crew.close();
      case "fill" -> caller.fillPools(otherStayer());
      case "level" -> {
        return ResourceLevel.now();
      }
      case "holdings" -> {
        return ResourceSnapshot.now().items();
      }
      case "tally" -> {}
      default -> throw new IllegalArgumentException("no command " + words[0]);
    }
    return tally;
  }

  private void work(long seed, Duration period) {
    crew = new WorkerThreads(seed, tally);
    if (!STAYERS.contains(name)) {
      crew.start(2, period, random -> caller.call(any(STAYERS, random), random));
      return;
    }
    crew.start(8, period, random -> caller.call(otherStayer(), random));
    crew.start(2, Duration.ofMillis(200), random -> caller.tryCall(any(VISITORS, random), random));
    crew.start(1, Duration.ofSeconds(2), this::comeAndGo);
  }

  /** A second node in this process, so that what a closed node leaves shows in its level. */
  private void comeAndGo(SplittableRandom random) throws IOException, InterruptedException {
    String guest = "guest-" + name.charAt(0) + tally.get("guests") % GUEST_NAMES;
    try (SoakNode second = join(guest + any(List.of(".east", ".west"), random))) {
      for (int i = 0; i < 3; i++) {
        second.call(any(STAYERS, random), random);
      }
    }
    tally.add("guests", 1);
  }

  private String otherStayer() {
    return STAYERS.get(1 - STAYERS.indexOf(name));
  }

  private static String any(List<String> choices, SplittableRandom random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
