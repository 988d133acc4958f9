package io.weft.component.rdma;

import static io.weft.component.rdma.VerbsHeader.GID_ENTRY_GID;
import static io.weft.component.rdma.VerbsHeader.IBV_MTU_256;
import static io.weft.component.rdma.VerbsHeader.IBV_MTU_4096;

import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;

/**
 * The parameters that one end sends to the other: its port, its queue pair, and the address and key
 * of its receive ring.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record QueuePairAddress(
    boolean roce,
    boolean routable,
    boolean global,
    byte[] gid,
    long lid,
    long mtu,
    long queuePair,
    long firstPacket,
    long ring,
    long key,
    String port) {
  private static final int TYPE = 1;

  private static final int ROCE = 1;
  private static final int ROUTABLE = 2;
  private static final int GLOBAL = 3;
  private static final int GID = 4;
  private static final int LID = 5;
  private static final int MTU = 6;
  private static final int QUEUE_PAIR = 7;
  private static final int FIRST_PACKET = 8;
  private static final int RING = 9;
  private static final int KEY = 10;
  private static final int PORT = 11;

  byte[] encode() {
    return new FieldWriter(TYPE)
        .flag(ROCE, roce)
        .flag(ROUTABLE, routable)
        .flag(GLOBAL, global)
        .bytes(GID, gid)
        .number(LID, lid)
        .number(MTU, mtu)
        .number(QUEUE_PAIR, queuePair)
        .number(FIRST_PACKET, firstPacket)
        .number(RING, ring)
        .number(KEY, key)
        .text(PORT, port)
        .toBytes();
  }

  static QueuePairAddress decode(byte[] bytes) throws ProtocolException {
    Fields in = Fields.parse(bytes);
    long mtu = in.number(MTU);
    if (in.bytes(GID).length != GID_ENTRY_GID.bytes() || mtu < IBV_MTU_256 || mtu > IBV_MTU_4096) {
      throw new ProtocolException("the peer offered a malformed GID or MTU");
    }
    return new QueuePairAddress(
        in.has(ROCE),
        in.has(ROUTABLE),
        in.has(GLOBAL),
        in.bytes(GID),
        in.number(LID),
        mtu,
        in.number(QUEUE_PAIR),
        in.number(FIRST_PACKET),
        in.number(RING),
        in.number(KEY),
        in.text(PORT));
  }
}
