package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A one-sided (RMA) request from an origin to a target. It is encoded as the kind, the operator and
 * the element type, one byte each, and then the address runs. Any operand follows in a message of
 * its own.
 */
record RmaRequest(Kind kind, Operator operator, ElementType element, AddressRuns runs) {
  /** The tag of a request. */
  static final int TAG = 0;

  /** The tag of its operand. */
  static final int OPERAND_TAG = 1;

  private static final int HEAD_BYTES = 3;
  private static final int RUN_BYTES = 2 * Long.BYTES;
  private static final List<Kind> KINDS = List.of(Kind.values());
  private static final List<Operator> OPERATORS = List.of(Operator.values());
  private static final List<ElementType> ELEMENTS = List.of(ElementType.values());

  /** Each has one reply, which carries data only where {@link #fetches}. */
  enum Kind {
    PUT(1, false),
    GET(0, true),
    ACCUMULATE(1, false),
    /** Reads as one step with respect to the accumulations, which a long {@link #GET} does not. */
    FETCH(0, true),
    FETCH_AND_ACCUMULATE(1, true),
    /** The operand is the new value, and then the expected one. */
    COMPARE_AND_SWAP(2, true),
    LOCK_SHARED(0, false),
    LOCK_EXCLUSIVE(0, false),
    UNLOCK(0, false),
    /** Holds back the origin's later requests until the target has posted for it. */
    START(0, false),
    COMPLETE(0, false);

    /** The operand's size, in multiples of the target's data. */
    final int operands;

    final boolean fetches;

    Kind(int operands, boolean fetches) {
      this.operands = operands;
      this.fetches = fetches;
    }
  }

  static RmaRequest of(Kind kind, AddressRuns runs) {
    return new RmaRequest(kind, Operator.NO_OP, ElementType.BYTE, runs);
  }

  byte[] encode() {
    if (runs.count() > (Buffers.MAX_PACKED_BYTES - HEAD_BYTES) / RUN_BYTES) {
      throw new Fault(ErrorClass.TYPE, "the target's data has too many pieces: " + runs.count());
    }
    ByteBuffer out = ByteBuffer.allocate(HEAD_BYTES + runs.count() * RUN_BYTES);
    out.put((byte) KINDS.indexOf(kind))
        .put((byte) OPERATORS.indexOf(operator))
        .put((byte) ELEMENTS.indexOf(element));
    for (int run = 0; run < runs.count(); run++) {
      out.putLong(runs.address(run)).putLong(runs.length(run));
    }
    return out.array();
  }

  static RmaRequest decode(byte[] bytes) {
    if (bytes.length % RUN_BYTES != HEAD_BYTES) {
      throw new Fault(ErrorClass.INTERN, "an RMA request cannot have " + bytes.length + " bytes");
    }
    long[] pairs = new long[bytes.length / Long.BYTES];
    ByteBuffer.wrap(bytes).position(HEAD_BYTES).asLongBuffer().get(pairs);
    return new RmaRequest(
        pick(KINDS, bytes[0]),
        pick(OPERATORS, bytes[1]),
        pick(ELEMENTS, bytes[2]),
        new AddressRuns(pairs));
  }

  private static <T> T pick(List<T> values, byte index) {
    if (index < 0 || index >= values.size()) {
      throw new Fault(ErrorClass.INTERN, "an RMA request has the unknown code " + index);
    }
    return values.get(index);
  }
}
