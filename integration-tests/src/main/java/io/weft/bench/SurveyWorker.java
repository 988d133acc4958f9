package io.weft.bench;

import io.weft.Node;
import io.weft.Weft;
import io.weft.bench.SurveyedInterface.Caller;
import io.weft.bench.SurveyedInterface.Load;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One end of {@link SurveyRows}, as a process. The server prints its address. The client prints, on
 * each line, the µs for each message of a load and the load's description.
 */
final class SurveyWorker {
  /** The transport of the peer. Any other is an assembly. */
  static final String STOCK = "stock";

  static final String FIRST_SECOND = "the first second, 1 KiB";

  private static final Load FIRST_LOAD = new Load(1024, 1, false, true);
  private static final Duration TURN = Duration.ofMillis(120);
  private static final Duration SERVER_LIFETIME = Duration.ofMinutes(3);

  /** The interfaces. The more code one has, the more passes the compilers need. */
  enum Kind {
    STREAMS(2),
    SOCKETS(2),
    RMI(3),
    GRPC(6),
    CORBA(3);

    private final int warmUpPasses;

    Kind(int warmUpPasses) {
      this.warmUpPasses = warmUpPasses;
    }

    List<Load> loads() {
      List<Load> loads = new ArrayList<>();
      for (int bytes : new int[] {64, 1024, 16384}) {
        loads.add(new Load(bytes, 1, false, true));
        if (this == STREAMS || this == SOCKETS) {
          loads.add(new Load(bytes, 1, false, false));
        }
      }
      loads.add(new Load(1024, 1, true, true));
      loads.add(new Load(1024, 16, false, true));
      // JacORB queues at most 100 requests.
      loads.add(new Load(1024, 96, true, true));
      loads.add(new Load(16384, 96, true, true));
      return loads;
    }

    private SurveyedInterface open(@Nullable Node node) throws IOException {
      return switch (this) {
        case STREAMS, SOCKETS -> new SurveyedStreams(node, this == SOCKETS);
        case RMI -> new SurveyedRmi(node);
        case GRPC -> new SurveyedGrpc(node);
        case CORBA -> new SurveyedCorba(node);
      };
    }
  }

  private final SurveyedInterface surveyed;
  private final String address;

  /** They stay connected from one pass to the next, and end with the process. */
  private final Map<Load, List<Caller>> callers = new HashMap<>();

  private SurveyWorker(SurveyedInterface surveyed, String address) {
    this.surveyed = surveyed;
    this.address = address;
  }

  /** Takes the kind, the transport, whether to be quick, and the address or {@code SERVE}. */
  @SuppressWarnings("CatchAndPrintStackTrace") // The libraries' threads would outlive a failure.
  public static void main(String[] args) {
    int status = 1;
    try {
      Kind kind = Kind.valueOf(args[0]);
      SurveyedInterface surveyed =
          kind.open(args[1].equals(STOCK) ? null : Weft.builder().assembly(args[1]).join());
      if (args[3].equals(Worker.SERVE)) {
        System.out.println(surveyed.serve());
        Thread.sleep(SERVER_LIFETIME);
      } else {
        new SurveyWorker(surveyed, args[3]).survey(kind, Boolean.parseBoolean(args[2]));
      }
      status = 0;
    } catch (Exception e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(status);
  }

  private void survey(Kind kind, boolean quick) throws Exception {
    Duration turn = quick ? Duration.ofMillis(5) : TURN;
    long start = System.nanoTime();
    long calls;
    try (Caller caller = surveyed.connect(address, FIRST_LOAD)) {
      long end = start + (quick ? turn : Duration.ofSeconds(1)).toNanos();
      calls = callUntil(end, caller, message(FIRST_LOAD));
    }
    System.out.println((System.nanoTime() - start) / 1e3 / calls + " " + FIRST_SECOND);
    for (int pass = quick ? 0 : -kind.warmUpPasses; pass <= 0; pass++) {
      // The compilers catch up, which otherwise take one of the two cores.
      Thread.sleep(pass == 0 ? turn.multipliedBy(5) : Duration.ZERO);
      for (Load load : kind.loads()) {
        double micros = measure(load, turn);
        if (pass == 0) {
          System.out.println(micros + " " + load.describe());
        }
      }
    }
  }

  /** Returns the time divided by the messages of all callers. */
  private double measure(Load load, Duration time) throws Exception {
    byte[] message = message(load);
    List<Caller> connected = callers.computeIfAbsent(load, _ -> new ArrayList<>());
    while (connected.size() < load.callers()) {
      connected.add(surveyed.connect(address, load));
      callUntil(System.nanoTime(), connected.getLast(), message);
    }
    AtomicLong start = new AtomicLong();
    var started = new CyclicBarrier(load.callers(), () -> start.set(System.nanoTime()));
    List<FutureTask<Long>> tasks = new ArrayList<>();
    for (Caller caller : connected) {
      tasks.add(
          new FutureTask<>(
              () -> {
                started.await();
                return callUntil(start.get() + time.toNanos(), caller, message);
              }));
    }
    tasks.forEach((load.virtual() ? Thread.ofVirtual() : Thread.ofPlatform())::start);
    long calls = 0;
    for (FutureTask<Long> task : tasks) {
      calls += task.get();
    }
    return (System.nanoTime() - start.get()) / 1e3 / calls;
  }

  private static byte[] message(Load load) {
    byte[] message = new byte[load.bytes()];
    new SplittableRandom(1).nextBytes(message);
    return message;
  }

  /** Calls at least once, and returns how often. */
  private static long callUntil(long endNanos, Caller caller, byte[] message) throws Exception {
    long calls = 0;
    byte[] echo;
    do {
      echo = caller.call(message);
      calls++;
    } while (System.nanoTime() - endNanos < 0);
    if (!Arrays.equals(echo, message)) {
      throw new IOException("the echo differs from the message");
    }
    return calls;
  }
}
