package io.weft.component.rdma;

import static io.weft.component.rdma.VerbsHeader.DEVICE_ATTR;
import static io.weft.component.rdma.VerbsHeader.DEVICE_ATTR_PHYS_PORT_CNT;
import static io.weft.component.rdma.VerbsHeader.GID_ENTRY;
import static io.weft.component.rdma.VerbsHeader.GID_ENTRY_GID;
import static io.weft.component.rdma.VerbsHeader.GID_ENTRY_TYPE;
import static io.weft.component.rdma.VerbsHeader.IBV_GID_TYPE_ROCE_V2;
import static io.weft.component.rdma.VerbsHeader.IBV_LINK_LAYER_ETHERNET;
import static io.weft.component.rdma.VerbsHeader.IBV_PORT_ACTIVE;
import static io.weft.component.rdma.VerbsHeader.IBV_QPF_GRH_REQUIRED;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_ACTIVE_MTU;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_ACTIVE_SPEED;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_ACTIVE_WIDTH;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_FLAGS;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_GID_TBL_LEN;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_LID;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_LINK_LAYER;
import static io.weft.component.rdma.VerbsHeader.PORT_ATTR_STATE;

import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * An active port, with one of its GIDs.
 *
 * @param rate grows with the port's speed
 * @param global whether packets need the GID, and not just the LID
 */
record AdapterPort(
    AdapterContext adapter,
    int number,
    boolean roce,
    boolean global,
    int rate,
    int mtu,
    int lid,
    Gid gid) {

  /** An entry of a port's GID table. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Gid(int index, byte[] bytes, boolean routable) {
    /** Returns the IP address that a GID of RoCE v2 stands for. */
    Optional<InetAddress> address() {
      try {
        return routable ? Optional.of(InetAddress.getByAddress(bytes)) : Optional.empty();
      } catch (UnknownHostException e) {
        throw new IllegalStateException("a GID has 16 bytes", e);
      }
    }

    /** RoCE v2 over IPv4 is what switches are set up for most often, and RoCE v1 least. */
    int rank() {
      return address().map(address -> address instanceof Inet4Address ? 2 : 1).orElse(0);
    }
  }

  /** The width of the physical link, by the bit of {@code active_width}. */
  private static final int[] WIDTHS = {1, 4, 8, 12, 2};

  /** Tenths of Gbit/s for each unit of width, by the bit of {@code active_speed}. */
  private static final int[] SPEEDS = {25, 50, 100, 100, 140, 250, 500, 1000};

  /** Lists an adapter's active ports, once for each GID that could serve. */
  static List<AdapterPort> list(AdapterContext adapter, Consumer<String> onBadPort)
      throws IOException {
    List<AdapterPort> ports = new ArrayList<>();
    try (NativeMemory memory = new NativeMemory()) {
      long deviceAttr = memory.allocate(DEVICE_ATTR);
      Verbs.run("ibv_query_device", adapter.context(), deviceAttr);
      for (int number = 1; number <= DEVICE_ATTR_PHYS_PORT_CNT.get(deviceAttr); number++) {
        long attr = memory.allocate(PORT_ATTR);
        try {
          Verbs.run("ibv_query_port", adapter.context(), number, attr);
        } catch (IOException e) {
          onBadPort.accept(adapter.name() + ":" + number + ": " + Text.reason(e));
          continue;
        }
        if (PORT_ATTR_STATE.get(attr) != IBV_PORT_ACTIVE) {
          continue;
        }
        boolean roce = PORT_ATTR_LINK_LAYER.get(attr) == IBV_LINK_LAYER_ETHERNET;
        boolean global = roce || (PORT_ATTR_FLAGS.get(attr) & IBV_QPF_GRH_REQUIRED) != 0;
        int rate =
            byBit(WIDTHS, PORT_ATTR_ACTIVE_WIDTH.get(attr))
                * byBit(SPEEDS, PORT_ATTR_ACTIVE_SPEED.get(attr));
        int mtu = (int) PORT_ATTR_ACTIVE_MTU.get(attr);
        int lid = (int) PORT_ATTR_LID.get(attr);
        for (Gid gid : gids(adapter, number, (int) PORT_ATTR_GID_TBL_LEN.get(attr))) {
          ports.add(new AdapterPort(adapter, number, roce, global, rate, mtu, lid, gid));
        }
      }
    }
    return ports;
  }

  /** A value that is newer than this table counts as its last. */
  private static int byBit(int[] table, long bit) {
    return table[Math.min(Long.numberOfTrailingZeros(bit), table.length - 1)];
  }

  private static List<Gid> gids(AdapterContext adapter, int port, int tableLength)
      throws IOException {
    List<Gid> gids = new ArrayList<>();
    try (NativeMemory memory = new NativeMemory()) {
      long entry = memory.allocate(GID_ENTRY);
      // A queue pair names its GID in one byte. An empty entry is an error.
      for (int index = 0; index < Math.min(tableLength, 256); index++) {
        long[] query = {adapter.context(), port, index, entry, 0, GID_ENTRY.bytes()};
        if ((int) Verbs.attempt("_ibv_query_gid_ex", query).value() == 0) {
          byte[] bytes = NativeMemory.read(GID_ENTRY_GID.in(entry), GID_ENTRY_GID.bytes());
          Gid gid = new Gid(index, bytes, GID_ENTRY_TYPE.get(entry) == IBV_GID_TYPE_ROCE_V2);
          if (gid.address().filter(InetAddress::isLinkLocalAddress).isEmpty()) {
            gids.add(gid);
          }
        }
      }
    }
    return gids;
  }

  String name() {
    return adapter.name() + ":" + number;
  }

  @Override
  public String toString() {
    String address =
        !roce
            ? "InfiniBand, LID " + lid
            : gid.address().map(ip -> "RoCE v2, " + ip.getHostAddress()).orElse("RoCE v1");
    return "%s (%s, GID %s, MTU %s)".formatted(name(), address, gid.index, 128 << mtu);
  }
}
