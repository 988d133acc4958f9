package io.weft.rendezvous.federation;

import io.weft.NodeName;
import java.net.Inet4Address;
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
final class ServerTable {

  private static final int BYTES_PER_MESSAGE = 32 * 1024;

  /** The size of a row without its registration proof or its neighbours. */
  private static final int MAX_ROW_BYTES = 600;

  private static final int NEIGHBOUR_BYTES = 15;
  private static final int RULING_BYTES = 150;

  final long server;

  /** The latest identity that the table's server has signed. */
  ServerIdentity identity;

  private final Map<Integer, TableRow> bySlot = new HashMap<>();
  private final TreeMap<Long, TableRow> byVersion = new TreeMap<>();
  private final Map<NodeName, TableRow> byName = new HashMap<>();

  ServerTable(long server, ServerIdentity identity) {
    this.identity = identity;
    this.server = server;
  }

  long version() {
    return byVersion.isEmpty() ? 0 : byVersion.lastKey();
  }

  int size() {
    return bySlot.size();
  }

  /**
   * Writes a row whose version is above all others, or replaces one with its signed form. It
   * returns what the slot held.
   */
  @Nullable RowValue put(TableRow row) {
    TableRow old = bySlot.put(row.slot(), row);
    if (old != null) {
      byVersion.remove(old.version());
      if (old.value() instanceof RowValue.Registration registration) {
        byName.remove(registration.name(), old);
      }
    }
    byVersion.put(row.version(), row);
    if (row.value() instanceof RowValue.Registration registration) {
      byName.put(registration.name(), row);
    }
    return old == null ? null : old.value();
  }

  /** Returns the next rows, as many as fit in a frame beside the server's identity. */
  List<TableRow> after(long version) {
    List<TableRow> rows = new ArrayList<>();
    int bytes = 0;
    for (TableRow row : byVersion.tailMap(version, false).values()) {
      bytes +=
          MAX_ROW_BYTES
              + switch (row.value()) {
                case RowValue.Registration registration -> registration.proof().size();
                case RowValue.Neighbours neighbours ->
                    NEIGHBOUR_BYTES * neighbours.servers().size();
                case RowValue.Rulings rulings -> RULING_BYTES * rulings.holders().size();
              };
      if (bytes > BYTES_PER_MESSAGE) {
        break;
      }
      rows.add(row);
    }
    return rows;
  }

  Set<Long> neighbours() {
    TableRow row = bySlot.get(TableRow.NEIGHBOURS_SLOT);
    return row != null && row.value() instanceof RowValue.Neighbours(Set<Long> servers)
        ? servers
        : Set.of();
  }

  Map<Inet4Address, NodeName> rulings() {
    return value(TableRow.RULINGS_SLOT).orElse(null) instanceof RowValue.Rulings rulings
        ? rulings.holders()
        : Map.of();
  }

  /** Returns the content of every slot. */
  Stream<RowValue> values() {
    return bySlot.values().stream().map(TableRow::value);
  }

  OptionalInt slotOf(NodeName name) {
    TableRow row = byName.get(name);
    return row == null ? OptionalInt.empty() : OptionalInt.of(row.slot());
  }

  Optional<RowValue> value(int slot) {
    return Optional.ofNullable(bySlot.get(slot)).map(TableRow::value);
  }

  RowValue.@Nullable Registration registration(NodeName name) {
    TableRow row = byName.get(name);
    return row == null ? null : (RowValue.Registration) row.value();
  }

  Stream<RowValue.Registration> registrations() {
    return byName.values().stream().map(row -> (RowValue.Registration) row.value());
  }
}
