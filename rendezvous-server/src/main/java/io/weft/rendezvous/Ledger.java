package io.weft.rendezvous;

import io.weft.NodeName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The neighbours and registrations of one server, or a replica of them. Only that server writes the
 * table, and each write gets the next version. Nothing is deleted: slots are overwritten. So a
 * replica catches up by fetching the rows above its version, from any neighbour. Guarded by the
 * {@link Directory}.
 */
final class Ledger {

  private static final int BYTES_PER_MESSAGE = 32 * 1024;

  /** The size of a row without its registration proof or its neighbours. */
  private static final int MAX_LINE_BYTES = 600;

  private static final int NEIGHBOUR_BYTES = 15;

  final long server;

  /** The latest identity that the table's server has signed. */
  ServerIdentity identity;

  private final Map<Integer, TableRow> bySlot = new HashMap<>();
  private final TreeMap<Long, TableRow> byVersion = new TreeMap<>();
  private final Map<NodeName, TableRow> byName = new HashMap<>();

  Ledger(long server, ServerIdentity identity) {
    this.identity = identity;
    this.server = server;
  }

  long version() {
    return byVersion.isEmpty() ? 0 : byVersion.lastKey();
  }

  int size() {
    return bySlot.size();
  }

  /** Writes a row whose version is above all others, or replaces one with its signed form. */
  void put(TableRow line) {
    TableRow old = bySlot.put(line.slot(), line);
    if (old != null) {
      byVersion.remove(old.version());
      if (old.fact() instanceof Fact.Holder holder) {
        byName.remove(holder.name(), old);
      }
    }
    byVersion.put(line.version(), line);
    if (line.fact() instanceof Fact.Holder holder) {
      byName.put(holder.name(), line);
    }
  }

  /** Returns the next rows, as many as fit in a frame beside the server's identity. */
  List<TableRow> after(long version) {
    List<TableRow> lines = new ArrayList<>();
    int bytes = 0;
    for (TableRow line : byVersion.tailMap(version, false).values()) {
      bytes +=
          MAX_LINE_BYTES
              + switch (line.fact()) {
                case Fact.Holder holder -> holder.claim().size();
                case Fact.Neighbours neighbours -> NEIGHBOUR_BYTES * neighbours.servers().size();
              };
      if (bytes > BYTES_PER_MESSAGE) {
        break;
      }
      lines.add(line);
    }
    return lines;
  }

  Set<Long> neighbours() {
    TableRow line = bySlot.get(TableRow.NEIGHBOURS_SLOT);
    return line != null && line.fact() instanceof Fact.Neighbours(Set<Long> servers)
        ? servers
        : Set.of();
  }

  OptionalInt slotOf(NodeName name) {
    TableRow line = byName.get(name);
    return line == null ? OptionalInt.empty() : OptionalInt.of(line.slot());
  }

  Optional<Fact> fact(int slot) {
    return Optional.ofNullable(bySlot.get(slot)).map(TableRow::fact);
  }

  Fact.@Nullable Holder holder(NodeName name) {
    TableRow line = byName.get(name);
    return line == null ? null : (Fact.Holder) line.fact();
  }

  Stream<Fact.Holder> holders() {
    return byName.values().stream().map(line -> (Fact.Holder) line.fact());
  }
}
