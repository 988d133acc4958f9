package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Moves several blocks as one message. They are copied only if they do not lie back to back. */
final class Blocks {
  static final Region EMPTY = new Region(Region.Area.SCRATCH, 0, 0);

  private Blocks() {}

  static void send(Schedule schedule, int rank, List<Region> blocks) {
    Region whole = room(schedule, blocks);
    pack(schedule, blocks, whole);
    schedule.send(rank, whole);
  }

  /** If they have to be copied, later steps wait for the message. So send first. */
  static void receive(Schedule schedule, int rank, List<Region> blocks) {
    Region whole = room(schedule, blocks);
    schedule.receive(rank, whole);
    unpack(schedule, whole, blocks);
  }

  /** Returns the region that they make up, or else scratch memory of that length. */
  static Region room(Schedule schedule, List<Region> blocks) {
    List<Region> filled = blocks.stream().filter(block -> block.length() > 0).toList();
    if (filled.isEmpty()) {
      return EMPTY;
    }
    Region first = filled.getFirst();
    long length = 0;
    boolean adjacent = true;
    for (Region block : filled) {
      adjacent &= block.area() == first.area() && block.offset() == first.offset() + length;
      length += block.length();
    }
    return adjacent ? new Region(first.area(), first.offset(), length) : schedule.scratch(length);
  }

  static void pack(Schedule schedule, List<Region> blocks, Region whole) {
    List<Region> parts = cutLike(whole, blocks);
    for (int i = 0; i < blocks.size(); i++) {
      schedule.copy(blocks.get(i), parts.get(i));
    }
  }

  static void unpack(Schedule schedule, Region whole, List<Region> blocks) {
    List<Region> parts = cutLike(whole, blocks);
    for (int i = 0; i < blocks.size(); i++) {
      schedule.copy(parts.get(i), blocks.get(i));
    }
  }

  /** Cuts a region into parts that are as long as the blocks. */
  static List<Region> cutLike(Region whole, List<Region> blocks) {
    List<Region> parts = new ArrayList<>();
    long at = 0;
    for (Region block : blocks) {
      parts.add(whole.slice(at, block.length()));
      at += block.length();
    }
    return parts;
  }

  /** Cuts a region into parts of whole units, whose lengths differ by at most one unit. */
  static List<Region> cut(Region whole, int count, long unit) {
    long units = whole.length() / unit;
    List<Region> parts = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      long from = units * i / count;
      parts.add(whole.slice(from * unit, (units * (i + 1) / count - from) * unit));
    }
    return parts;
  }

  static List<Region> pick(List<Integer> ranks, IntFunction<Region> blockOf) {
    return ranks.stream().map(blockOf::apply).toList();
  }
}
