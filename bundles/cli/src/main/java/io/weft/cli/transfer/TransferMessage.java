package io.weft.cli.transfer;

import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;

/**
 * The messages of the file transfer protocol. The sender lists its entries up to three times: first
 * without data, so that the receiver can refuse early; then with digests, if the receiver may
 * already have some files; and last with the data. So the receiver need not store the list.
 *
 * <pre>
 * sender    Offer Entry... End            [(Entry Digest...)... End]  (Entry [file])... End      Outcome
 * receiver                 Held... Accept         CompareResult...                        Stored
 *
 * file      [Resume    Digest...]   Extent... Digest
 * receiver        [Kept CompareResult...]
 * </pre>
 *
 * The sender may send {@link Cancel} instead of a file's next message. The receiver may send {@link
 * Refused} at any time instead.
 */
sealed interface TransferMessage {
  int VERSION = 2;

  /**
   * Opens a transfer.
   *
   * @param unnamed whether its name was drawn at random, and so will differ in its next run
   */
  record Offer(long version, boolean unnamed) implements TransferMessage {}

  /** The type of an entry. */
  enum Kind {
    FILE(0),
    FOLDER(1),
    SYMLINK(2),
    /** A further name of a file that is earlier in the list. */
    HARD_LINK(3);

    private final int code;

    Kind(int code) {
      this.code = code;
    }

    private static Kind of(long code) throws ProtocolException {
      for (Kind kind : values()) {
        if (kind.code == code) {
          return kind;
        }
      }
      throw new ProtocolException("an entry has the unknown type " + code);
    }
  }

  /**
   * A file, folder or link. It has one name and no path: it lies in the last folder of the depth
   * above.
   *
   * @param allocated how much of the size is known to take room, which is less in a sparse file
   * @param mode the nine permission bits
   * @param group the name of the group that the mode speaks of
   * @param linkId a number that all names of a file share, or 0 if it has only one
   * @param stamp the source's {@link FileStatus#stamp}
   * @param target what a symbolic link holds
   */
  record Entry(
      int depth,
      FileName name,
      Kind kind,
      long size,
      long allocated,
      int mode,
      String group,
      long modifiedNanos,
      long linkId,
      long stamp,
      FileName target)
      implements TransferMessage {
    static final int MAX_DEPTH = 200;
    static final FileName NO_TARGET = new FileName("");

    private static final int MAX_TARGET_BYTES = 4095;
    private static final int MAX_GROUP_CHARS = 1024;

    boolean folder() {
      return kind == Kind.FOLDER;
    }

    /** Returns the entry for another name of this file. */
    Entry hardLink(int otherDepth, FileName otherName) {
      return new Entry(
          otherDepth,
          otherName,
          Kind.HARD_LINK,
          size,
          0,
          mode,
          group,
          modifiedNanos,
          linkId,
          stamp,
          target);
    }

    private FieldWriter fields() {
      return new FieldWriter(2)
          .number(1, depth)
          .bytes(2, name.bytes())
          .number(3, kind.code)
          .number(4, size)
          .number(5, mode)
          .number(6, modifiedNanos)
          .number(7, allocated)
          .text(8, group)
          .number(9, linkId)
          .bytes(10, target.bytes())
          .number(11, stamp);
    }

    private static Entry from(Fields fields) throws ProtocolException {
      long depth = fields.number(1);
      Kind kind = Kind.of(fields.number(3));
      long size = fields.number(4);
      if (depth < 0 || depth > MAX_DEPTH || size < 0 || (kind == Kind.FOLDER && size != 0)) {
        throw new ProtocolException("an entry has the depth " + depth + " and the size " + size);
      }
      FileName target = FileName.of(fields.bytes(10));
      if (target.latin1().isEmpty() == (kind == Kind.SYMLINK)
          || target.latin1().length() > MAX_TARGET_BYTES
          || target.latin1().indexOf(0) >= 0) {
        throw new ProtocolException("an entry has a link target that is missing or malformed");
      }
      String group = fields.text(8);
      if (group.length() > MAX_GROUP_CHARS) {
        throw new ProtocolException(
            "an entry has a group name of " + group.length() + " characters");
      }
      return new Entry(
          (int) depth,
          FileName.of(fields.bytes(2)),
          kind,
          size,
          Math.clamp(fields.number(7), 0, size),
          (int) (fields.number(5) & FileStatus.PERMISSION_BITS),
          group,
          fields.number(6),
          fields.number(9),
          fields.number(11),
          target);
    }
  }

  record End() implements TransferMessage {}

  record Accept() implements TransferMessage {}

  record Digest(String sha256) implements TransferMessage {}

  record Stored(String checksum, String warnings) implements TransferMessage {}

  record Refused(String reason) implements TransferMessage {}

  /** The receiver may have all, or else a part, of the entry with that index in the list. */
  record Held(int index, boolean whole) implements TransferMessage {
    /** Keeps a set of indexes within 4 MiB. Later entries are sent in full. */
    static final int MAX_ENTRIES = 1 << 25;

    private static Held from(Fields fields) throws ProtocolException {
      long index = fields.number(1);
      if (index < 0 || index >= MAX_ENTRIES) {
        throw new ProtocolException("the receiver claims to hold entry " + index);
      }
      return new Held((int) index, fields.has(2));
    }
  }

  /** The length of the receiver's partial copy of the current file. */
  record Kept(long bytes) implements TransferMessage {}

  /** The reply to a digest that was sent for comparison. The receiver never reveals its own. */
  record CompareResult(boolean same) implements TransferMessage {}

  /** Announces that many bytes of a file, which follow unless they are a hole. */
  record Extent(long bytes, boolean hole) implements TransferMessage {}

  /** Asks to continue the current file from the receiver's part of it. */
  record Resume() implements TransferMessage {}

  /** Abandons the current file. The transfer continues with the next entry. */
  record Cancel() implements TransferMessage {}

  /** Shows that the sender is still at work. */
  record KeepAlive() implements TransferMessage {}

  /** Ends a transfer, with the number of entries that were not copied correctly. */
  record Outcome(int skipped) implements TransferMessage {}

  /** Thrown where {@link Cancel} came instead of the message that was due. */
  final class Cancelled extends ProtocolException {
    private static final long serialVersionUID = 1;

    Cancelled() {
      super("the sender cancelled a file");
    }
  }

  default byte[] encode() {
    FieldWriter fields =
        switch (this) {
          case Offer m -> new FieldWriter(1).number(1, m.version).flag(3, m.unnamed);
          case Entry m -> m.fields();
          case End _ -> new FieldWriter(3);
          case Accept _ -> new FieldWriter(4);
          case Digest m -> new FieldWriter(5).text(1, m.sha256);
          case Stored m -> new FieldWriter(6).text(1, m.checksum).text(2, m.warnings);
          case Refused m -> new FieldWriter(7).text(1, m.reason);
          case Held m -> new FieldWriter(8).number(1, m.index).flag(2, m.whole);
          case Kept m -> new FieldWriter(9).number(1, m.bytes);
          case CompareResult m -> new FieldWriter(10).flag(1, m.same);
          case Extent m -> new FieldWriter(11).number(1, m.bytes).flag(2, m.hole);
          case Resume _ -> new FieldWriter(12);
          case Cancel _ -> new FieldWriter(13);
          case KeepAlive _ -> new FieldWriter(14);
          case Outcome m -> new FieldWriter(15).number(1, m.skipped);
        };
    return fields.toBytes();
  }

  static TransferMessage decode(byte[] message) throws ProtocolException {
    Fields fields = Fields.parse(message);
    return switch (fields.type()) {
      case 1 -> new Offer(fields.number(1), fields.has(3));
      case 2 -> Entry.from(fields);
      case 3 -> new End();
      case 4 -> new Accept();
      case 5 -> new Digest(fields.text(1));
      case 6 -> new Stored(fields.text(1), fields.has(2) ? fields.text(2) : "");
      case 7 -> new Refused(fields.text(1));
      case 8 -> Held.from(fields);
      case 9 -> new Kept(fields.number(1));
      case 10 -> new CompareResult(fields.has(1));
      case 11 -> new Extent(fields.number(1), fields.has(2));
      case 12 -> new Resume();
      case 13 -> new Cancel();
      case 14 -> new KeepAlive();
      case 15 -> new Outcome(Math.clamp(fields.number(1), 0, Integer.MAX_VALUE));
      default -> throw new ProtocolException("unknown message type " + fields.type());
    };
  }

  /** Casts this message to the type that the protocol expects next. */
  default <T extends TransferMessage> T as(Class<T> kind) throws ProtocolException {
    if (this instanceof Cancel) {
      throw new Cancelled();
    }
    if (!kind.isInstance(this)) {
      throw new ProtocolException(
          "expected the message " + kind.getSimpleName() + ", not " + getClass().getSimpleName());
    }
    return kind.cast(this);
  }
}
