package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A reduction under way at one rank. It keeps the operands' order, and copies only if it must. */
final class PartialReduction {
  private final Schedule schedule;
  private final boolean commutative;
  private final Deque<Region> spare = new ArrayDeque<>();
  private Region value;

  /** Starts from {@code own}, and works in {@code result} before it asks for scratch memory. */
  PartialReduction(Schedule schedule, boolean commutative, Region own, @Nullable Region result) {
    this.schedule = schedule;
    this.commutative = commutative;
    this.value = own;
    if (result != null && !result.equals(own)) {
      spare.push(result);
    }
  }

  /** Returns where the combination of all operands so far is. */
  Region value() {
    return value;
  }

  /** Receives an operand, which stands {@code before} those so far or after them. */
  void absorb(int rank, boolean before) {
    Region theirs = take();
    schedule.receive(rank, theirs);
    boolean writable = value.area() != Region.Area.INPUT;
    if (commutative ? !writable : !before) {
      schedule.combine(value, theirs);
      if (writable) {
        spare.push(value);
      }
      value = theirs;
      return;
    }
    if (!writable) {
      Region copy = take();
      schedule.copy(value, copy);
      value = copy;
    }
    schedule.combine(theirs, value);
    spare.push(theirs);
  }

  private Region take() {
    return spare.isEmpty() ? schedule.scratch(value.length()) : spare.pop();
  }
}
