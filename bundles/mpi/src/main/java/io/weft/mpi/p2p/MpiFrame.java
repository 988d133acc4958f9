package io.weft.mpi.p2p;

import io.weft.mpi.data.MessageData;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * One unit on a connection between ranks, in little-endian order.
 *
 * <pre>
 * int (4 bits kind, 28 length)    int mailbox    int source    int tag
 * then that many bytes, for EAGER and DATA; or else    long id    long amount    int head
 * </pre>
 *
 * So a message of 8 bytes and its record in shared memory take half a cache line.
 */
final class MpiFrame {
  /** A whole message. It costs credit. */
  static final int EAGER = 1;

  /** The envelope of message {@code id}, which has {@code amount} bytes. */
  static final int OFFER = 2;

  /** A receive has matched offer {@code id}, and takes {@code amount} bytes. */
  static final int GRANT = 3;

  /** The next part of the oldest granted message. */
  static final int DATA = 4;

  /** The receiver has room for {@code amount} more. */
  static final int CREDIT = 5;

  /** Asks for offer {@code id} back. It is answered only if nothing has matched it. */
  static final int WITHDRAW = 6;

  static final int WITHDRAWN = 7;

  static final int KIND_SHIFT = 28;
  static final int LENGTH_MASK = (1 << KIND_SHIFT) - 1;
  static final int HEADER_BYTES = 16;
  static final int CONTROL_BYTES = 36;

  /** Other frames can pass a long message after each part of this size. */
  static final int DATA_BYTES = 1 << 20;

  int kind;
  int mailbox;
  int source;
  int tag;
  long id;
  long amount;

  /** The first four bytes of an offered message, for a probe. */
  int head;

  /** The send whose bytes follow the header. */
  final @Nullable Transfer send;

  MpiFrame(@Nullable Transfer send) {
    this.send = send;
  }

  static MpiFrame control(int kind, long id, long amount) {
    MpiFrame frame = new MpiFrame(null);
    frame.kind = kind;
    frame.id = id;
    frame.amount = amount;
    return frame;
  }

  static boolean hasPayload(int kind) {
    return kind == EAGER || kind == DATA;
  }

  void putHeader(ByteBuffer out, int length) {
    putEnvelope(out, out.position(), kind, length, mailbox, source, tag);
    out.position(out.position() + HEADER_BYTES);
    if (!hasPayload(kind)) {
      out.putLong(id).putLong(amount).putInt(head);
    }
  }

  /** Writes the {@link #HEADER_BYTES} with which every frame starts. */
  static void putEnvelope(
      ByteBuffer out, int at, int kind, int length, int mailbox, int source, int tag) {
    out.putLong(at, pair(kind << KIND_SHIFT | length, mailbox));
    out.putLong(at + Long.BYTES, pair(source, tag));
  }

  /**
   * Returns the length of the frame at the start, or -1 unless it is eager and has that envelope.
   */
  static int eagerLength(ByteBuffer in, int mailbox, int source, int tag) {
    long first = in.getLong(0);
    int length = (int) first & LENGTH_MASK;
    return first == pair(EAGER << KIND_SHIFT | length, mailbox)
            && in.getLong(Long.BYTES) == pair(source, tag)
        ? length
        : -1;
  }

  private static long pair(int first, int second) {
    return (long) second << Integer.SIZE | Integer.toUnsignedLong(first);
  }

  static int head(MessageData data, long bytes) {
    byte[] head = new byte[Integer.BYTES];
    if (bytes >= head.length) {
      data.read(0, MemorySegment.ofArray(head), 0, head.length);
    }
    return ByteBuffer.wrap(head).order(ByteOrder.nativeOrder()).getInt();
  }
}
