package io.weft.rendezvous.federation;

import io.weft.NodeName;
import io.weft.VirtualAddresses;
import io.weft.internal.codec.Sha256;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.spi.Deadline;
import java.net.Inet4Address;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Supplier;

/**
 * The index of the virtual addresses in all servers' tables, which grants addresses and decides who
 * holds one that several names claim. Guarded by the {@link Directory}.
 *
 * <p>Two servers can grant one address at the same moment, or while they are apart. The earlier
 * claim wins. A site's server could lie about the time, so its claims count from when they arrive.
 * That order differs between servers, so one that the others trust, the arbiter, publishes its own
 * as {@link RowValue.Rulings}. A node loses its address only by a ruling.
 */
public final class AddressBook {
  private static final int FIRST_ADDRESS = 240 << 24;
  private static final int ADDRESSES = 15 << 24;

  /** One name's claim, which lasts while any of its rows has the address. */
  private record Claim(Instant since, int rows) {
    Claim plus(Claim other) {
      return new Claim(since.isBefore(other.since) ? since : other.since, rows + other.rows);
    }
  }

  private final BiPredicate<NodeName, Inet4Address> isActive;
  private final Supplier<Map<Inet4Address, NodeName>> rulings;
  private final Map<Inet4Address, Map<NodeName, Claim>> claims = new HashMap<>();

  /** The addresses that have several claims, the most recent last. */
  private final LinkedHashSet<Inet4Address> contested = new LinkedHashSet<>();

  private Map<Inet4Address, NodeName> restored = Map.of();
  private Deadline restoredUntil = Deadline.NONE;

  /**
   * Creates an empty index.
   *
   * @param isActive whether a node that claims an address is registered, or likely to return
   * @param rulings those of the arbiter
   */
  AddressBook(
      BiPredicate<NodeName, Inet4Address> isActive, Supplier<Map<Inet4Address, NodeName>> rulings) {
    this.isActive = isActive;
    this.rulings = rulings;
  }

  /** Returns the address that a name gets if its earlier candidates, counted from 0, are taken. */
  public static Inet4Address candidate(NodeName name, int index) {
    byte[] hash = Sha256.create().digest((name + " " + index).getBytes(StandardCharsets.US_ASCII));
    int offset = (int) Long.remainderUnsigned(ByteBuffer.wrap(hash).getLong(), ADDRESSES);
    // Programs may take a last byte of 0 or 255 for a network's or a broadcast address.
    int last = Math.clamp(offset & 0xff, 1, 254);
    return VirtualAddresses.fromInt(FIRST_ADDRESS + (offset & ~0xff) + last);
  }

  /** Reserves the addresses that were held before this server restarted. */
  void restore(Map<Inet4Address, NodeName> holders, Deadline until) {
    restored = holders;
    restoredUntil = until;
  }

  private Optional<NodeName> restoredHolder(Inet4Address address) {
    if (restoredUntil.expired()) {
      restored = Map.of();
    }
    return Optional.ofNullable(restored.get(address));
  }

  /** Notes a row. {@code trusted} says whether its server is believed about the time. */
  void add(Registration row, boolean trusted) {
    Inet4Address address = row.virtualAddress();
    Instant since = trusted ? row.entry().since() : Instant.now();
    if (restoredHolder(address).filter(row.name()::equals).isPresent()) {
      since = Instant.EPOCH;
    }
    Map<NodeName, Claim> byName = claims.computeIfAbsent(address, _ -> HashMap.newHashMap(1));
    byName.merge(row.name(), new Claim(since, 1), Claim::plus);
    if (byName.size() > 1) {
      contested.addLast(address);
    }
  }

  void remove(Registration row) {
    Inet4Address address = row.virtualAddress();
    Map<NodeName, Claim> byName = claims.getOrDefault(address, Map.of());
    byName.computeIfPresent(
        row.name(), (_, claim) -> claim.rows > 1 ? new Claim(claim.since, claim.rows - 1) : null);
    if (byName.size() < 2) {
      contested.remove(address);
    }
    if (byName.isEmpty()) {
      claims.remove(address);
    }
  }

  /**
   * Returns the address that a node has {@code held}, unless it is another's now. A new address is
   * not that of an ended registration either, since a laptop may wake up hours later.
   */
  Inet4Address grant(NodeName name, Optional<Inet4Address> held) {
    if (held.isPresent()) {
      Optional<NodeName> holder =
          Optional.ofNullable(rulings.get().get(held.get()))
              .or(() -> restoredHolder(held.get()))
              .or(() -> earliest(held.get()));
      if (holder.orElse(name).equals(name)) {
        return held.get();
      }
    }
    for (int index = 0; ; index++) {
      Inet4Address address = candidate(name, index);
      if (claimants(address).stream().allMatch(name::equals)
          && restoredHolder(address).orElse(name).equals(name)
          && rulings.get().getOrDefault(address, name).equals(name)) {
        return address;
      }
    }
  }

  Set<NodeName> claimants(Inet4Address address) {
    return claims.getOrDefault(address, Map.of()).keySet();
  }

  /** Returns the claimant that takes precedence. It need not be registered now. */
  Optional<NodeName> holder(Inet4Address address) {
    return contested.contains(address)
        ? Optional.ofNullable(rulings.get().get(address)).or(() -> earliest(address))
        : claimants(address).stream().findAny();
  }

  private Optional<NodeName> earliest(Inet4Address address) {
    return active(address).stream().findFirst();
  }

  /** Returns the active claimants, the earliest first. */
  private List<NodeName> active(Inet4Address address) {
    return claims.getOrDefault(address, Map.of()).entrySet().stream()
        .filter(claim -> isActive.test(claim.getKey(), address))
        .sorted(
            Map.Entry.<NodeName, Claim>comparingByValue(Comparator.comparing(Claim::since))
                .thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Returns the rulings that this server makes as the arbiter, on the most recent contests. */
  Map<Inet4Address, NodeName> decide() {
    Map<Inet4Address, NodeName> holders = new HashMap<>();
    for (Inet4Address address : contested.reversed()) {
      List<NodeName> active = active(address);
      if (active.size() > 1) {
        holders.put(address, active.getFirst());
      }
      if (holders.size() == RowValue.Rulings.MAX_RULINGS) {
        break;
      }
    }
    return holders;
  }

  /** Returns the addresses that are held or reserved, with their holders. */
  Map<Inet4Address, NodeName> holders() {
    Map<Inet4Address, NodeName> holders = new HashMap<>();
    if (!restoredUntil.expired()) {
      holders.putAll(restored);
    }
    for (Inet4Address address : claims.keySet()) {
      holder(address)
          .filter(name -> isActive.test(name, address))
          .ifPresent(name -> holders.putIfAbsent(address, name));
    }
    return holders;
  }
}
