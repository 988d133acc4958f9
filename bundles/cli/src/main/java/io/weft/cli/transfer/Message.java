package io.weft.cli.transfer;

import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;

/**
 * What the two ends say. The sender lists its entries first alone, so that the receiver can refuse
 * before any data flows, and last with the data. In between, if the receiver may hold some files
 * whole, it lists them to compare those. Neither end has to remember the list.
 *
 * <pre>
 * sender    Offer Entry... End            [(Entry Digest...)... End]  (Entry [file])... End
 * receiver                 Held... Accept         Verdict...                              Stored
 *
 * file           [Digest...]   bytes Digest
 * receiver  [Kept Verdict...]
 * </pre>
 *
 * The receiver may say {@link Refused} at any time instead.
 */
sealed interface Message {
  int VERSION = 1;

  byte[] encode();

  /**
   * Opens a transfer.
   *
   * @param continues whether the sender knows {@link Held}
   * @param unnamed whether its name was drawn at random, and so will differ in its next run
   */
  record Offer(long version, boolean continues, boolean unnamed) implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(1).number(1, version).flag(2, continues).flag(3, unnamed).toBytes();
    }
  }

  /**
   * A file or folder. It has one name and no path: it lies in the last folder of the depth above.
   *
   * @param mode the nine permission bits
   */
  record Entry(int depth, String name, boolean folder, long size, int mode, long modifiedNanos)
      implements Message {
    static final int MAX_DEPTH = 200;
    static final int MODE_BITS = 0777;

    @Override
    public byte[] encode() {
      return new FieldWriter(2)
          .number(1, depth)
          .text(2, name)
          .flag(3, folder)
          .number(4, size)
          .number(5, mode)
          .number(6, modifiedNanos)
          .toBytes();
    }

    private static Entry from(Fields fields) throws ProtocolException {
      long depth = fields.number(1);
      long size = fields.number(4);
      if (depth < 0 || depth > MAX_DEPTH || size < 0 || (fields.has(3) && size != 0)) {
        throw new ProtocolException("an entry has the depth " + depth + " and the size " + size);
      }
      String name = FileNames.decode(fields.bytes(2));
      int mode = (int) (fields.number(5) & MODE_BITS);
      return new Entry((int) depth, name, fields.has(3), size, mode, fields.number(6));
    }
  }

  record End() implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(3).toBytes();
    }
  }

  record Accept() implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(4).toBytes();
    }
  }

  record Digest(String sha256) implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(5).text(1, sha256).toBytes();
    }
  }

  record Stored(String checksum) implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(6).text(1, checksum).toBytes();
    }
  }

  record Refused(String reason) implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(7).text(1, reason).toBytes();
    }
  }

  /**
   * Says that the receiver may have all, or else a part, of the entry at that place in the list.
   */
  record Held(int index, boolean whole) implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(8).number(1, index).flag(2, whole).toBytes();
    }

    private static Held from(Fields fields) throws ProtocolException {
      long index = fields.number(1);
      if (index < 0 || index >= Holdings.MAX_ENTRIES) {
        throw new ProtocolException("the receiver claims to hold entry " + index);
      }
      return new Held((int) index, fields.has(2));
    }
  }

  /** Says how long the receiver's part of the current file is. */
  record Kept(long bytes) implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(9).number(1, bytes).toBytes();
    }
  }

  /** Answers a digest that was sent for comparison. The receiver never tells its own. */
  record Verdict(boolean same) implements Message {
    @Override
    public byte[] encode() {
      return new FieldWriter(10).flag(1, same).toBytes();
    }
  }

  static Message decode(byte[] message) throws ProtocolException {
    Fields fields = Fields.parse(message);
    return switch (fields.type()) {
      case 1 -> new Offer(fields.number(1), fields.has(2), fields.has(3));
      case 2 -> Entry.from(fields);
      case 3 -> new End();
      case 4 -> new Accept();
      case 5 -> new Digest(fields.text(1));
      case 6 -> new Stored(fields.text(1));
      case 7 -> new Refused(fields.text(1));
      case 8 -> Held.from(fields);
      case 9 -> new Kept(fields.number(1));
      case 10 -> new Verdict(fields.has(1));
      default -> throw new ProtocolException("unknown message type " + fields.type());
    };
  }

  /** Returns this message as the kind that the protocol has next. */
  default <T extends Message> T as(Class<T> kind) throws ProtocolException {
    if (!kind.isInstance(this)) {
      throw new ProtocolException(
          "expected the message " + kind.getSimpleName() + ", not " + getClass().getSimpleName());
    }
    return kind.cast(this);
  }
}
