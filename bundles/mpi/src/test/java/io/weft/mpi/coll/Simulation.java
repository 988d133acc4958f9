package io.weft.mpi.coll;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.mpi.coll.StepPlan.Kind;
import io.weft.mpi.coll.StepPlan.Step;
import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Region;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs every rank's plan on arrays, in a seeded order and as unkindly as MPI allows: no send ends
 * before its receive has started, and the bytes move at any time after that.
 */
final class Simulation {
  /** A message that was delivered. */
  record Message(int from, int to, long bytes) {}

  final List<Message> messages = new ArrayList<>();
  private final List<Rank> ranks = new ArrayList<>();
  private final LongBinaryOperator operation;

  private static final class Rank {
    final StepPlan plan;
    final Map<Region.Area, ByteBuffer> memory = new EnumMap<>(Region.Area.class);
    final Set<Integer> ended = new HashSet<>();
    final List<Step> running = new ArrayList<>();
    int next;

    Rank(StepPlan plan) {
      this.plan = plan;
    }

    ByteBuffer at(Region region) {
      return requireNonNull(memory.get(region.area()))
          .slice((int) region.offset(), (int) region.length());
    }

    Optional<Step> oldest(Kind kind, int peer) {
      return running.stream()
          .filter(step -> step.kind() == kind && step.peer() == peer)
          .findFirst();
    }
  }

  Simulation(LongBinaryOperator operation) {
    this.operation = operation;
  }

  /** Adds the next rank. */
  void add(Algorithm algorithm, Call call) {
    Planner planner = new Planner(call.size(), call);
    algorithm.plan(call, planner);
    Rank rank = new Rank(planner.finish());
    Region scratch = new Region(Region.Area.SCRATCH, 0, rank.plan.scratchBytes());
    List<Region> all =
        Stream.of(call.inputs(), call.outputs(), List.of(scratch)).flatMap(List::stream).toList();
    for (Region.Area area : Region.Area.values()) {
      long end = all.stream().filter(r -> r.area() == area).mapToLong(Region::end).max().orElse(0);
      byte[] junk = new byte[(int) end];
      Arrays.fill(junk, (byte) 0x55);
      rank.memory.put(area, ByteBuffer.wrap(junk));
    }
    ranks.add(rank);
  }

  java.nio.LongBuffer at(int rank, Region region) {
    return ranks.get(rank).at(region).asLongBuffer();
  }

  /** Runs until nothing can move, with that rank, if there is one, not yet in the call. */
  void runWithout(int late, Random random) {
    List<Integer> order =
        new ArrayList<>(
            IntStream.range(0, ranks.size()).filter(rank -> rank != late).boxed().toList());
    for (boolean moved = true; moved; ) {
      moved = false;
      Collections.shuffle(order, random);
      for (int rank : order) {
        moved |= advance(ranks.get(rank));
        moved |= deliverOne(rank, random);
      }
    }
  }

  /** Returns how many ranks have left the call. */
  long finished() {
    return ranks.stream().filter(rank -> rank.next == rank.plan.steps().length).count();
  }

  private boolean advance(Rank rank) {
    int before = rank.next;
    for (; rank.next < rank.plan.steps().length; rank.next++) {
      Step step = rank.plan.steps()[rank.next];
      if (!Arrays.stream(step.after()).allMatch(rank.ended::contains)) {
        break;
      }
      ByteBuffer from = rank.at(step.reads());
      ByteBuffer to = rank.at(step.writes());
      switch (step.kind()) {
        case SEND, RECEIVE -> rank.running.add(step);
        case COPY -> to.put(from);
        case COMBINE -> {
          for (int at = 0; at < to.limit(); at += Long.BYTES) {
            to.putLong(at, operation.applyAsLong(from.getLong(at), to.getLong(at)));
          }
        }
        case FENCE -> {}
      }
    }
    return rank.next > before;
  }

  private boolean deliverOne(int from, Random random) {
    Rank sender = ranks.get(from);
    int first = random.nextInt(ranks.size());
    for (int i = 0; i < ranks.size(); i++) {
      int to = (first + i) % ranks.size();
      Rank receiver = ranks.get(to);
      Step send = sender.oldest(Kind.SEND, to).orElse(null);
      Step receive = receiver.oldest(Kind.RECEIVE, from).orElse(null);
      if (send != null && receive != null) {
        assertEquals(send.reads().length(), receive.writes().length(), "a message's length");
        receiver.at(receive.writes()).put(sender.at(send.reads()));
        sender.running.remove(send);
        sender.ended.add(send.slot());
        receiver.running.remove(receive);
        receiver.ended.add(receive.slot());
        messages.add(new Message(from, to, send.reads().length()));
        return true;
      }
    }
    return false;
  }
}
