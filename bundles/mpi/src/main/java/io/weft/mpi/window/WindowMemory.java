package io.weft.mpi.window;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The memory that a rank exposes: pieces, each at an address. The engine's lock guards it. */
final class WindowMemory {
  private final TreeMap<Long, MemorySegment> pieces = new TreeMap<>();

  /** Adds a piece at the lowest address where it fits. An empty one takes up one address. */
  void attach(MemorySegment piece) {
    if (pieces.values().stream().anyMatch(other -> other.asOverlappingSlice(piece).isPresent())) {
      throw new Fault(ErrorClass.RMA_ATTACH, "the buffer overlaps one that is attached");
    }
    long address = 0;
    for (Map.Entry<Long, MemorySegment> other : pieces.entrySet()) {
      if (address + Math.max(1, piece.byteSize()) <= other.getKey()) {
        break;
      }
      address = other.getKey() + Math.max(1, other.getValue().byteSize());
    }
    pieces.put(address, piece);
  }

  /** Returns the address of the piece that starts where this memory does. */
  long addressOf(MemorySegment start) {
    return pieces.entrySet().stream()
        .filter(piece -> piece.getValue().equals(start))
        .findFirst()
        .orElseThrow(() -> new Fault(ErrorClass.BASE, "the buffer is not attached to the window"))
        .getKey();
  }

  void detach(MemorySegment start) {
    pieces.remove(addressOf(start));
  }

  /** Returns the memory of each run, or throws if one is not all inside a piece. */
  List<MemorySegment> find(AddressRuns runs) {
    List<MemorySegment> found = new ArrayList<>(runs.count());
    for (int run = 0; run < runs.count(); run++) {
      Map.Entry<Long, MemorySegment> piece = pieces.floorEntry(runs.address(run));
      long offset = piece == null ? 0 : runs.address(run) - piece.getKey();
      long length = runs.length(run);
      if (piece == null || length < 0 || length > piece.getValue().byteSize() - offset) {
        throw new Fault(ErrorClass.RMA_RANGE, "nothing is attached there");
      }
      found.add(piece.getValue().asSlice(offset, length));
    }
    return found;
  }
}
