package io.weft.mpi.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/** A predefined operation on one kind of element. */
record PredefinedCombiner(Operator operator, ElementType element) implements Combiner {
  private static final List<List<PredefinedCombiner>> ALL =
      Arrays.stream(Operator.values())
          .map(
              op ->
                  Arrays.stream(ElementType.values())
                      .map(kind -> new PredefinedCombiner(op, kind))
                      .toList())
          .toList();

  @SuppressWarnings("EnumOrdinal") // A table, so that a reduction allocates nothing.
  static PredefinedCombiner of(Operator operator, ElementType element) {
    return ALL.get(operator.ordinal()).get(element.ordinal());
  }

  @Override
  public boolean commutative() {
    return operator != Operator.REPLACE && operator != Operator.NO_OP;
  }

  @Override
  public long unit() {
    return element.bytes();
  }

  @Override
  public void combine(MemorySegment in, long inAt, MemorySegment inout, long inoutAt, long bytes) {
    if (operator == Operator.REPLACE) {
      MemorySegment.copy(in, inAt, inout, inoutAt, bytes);
    } else if (operator == Operator.SUM && VectorSums.suits(element, bytes)) {
      VectorSums.add(element, in, inAt, inout, inoutAt, bytes);
    } else if (operator != Operator.NO_OP) {
      for (long i = 0; i < bytes; i += element.bytes()) {
        combineOne(in, inAt + i, inout, inoutAt + i);
      }
    }
  }

  private void combineOne(MemorySegment in, long from, MemorySegment inout, long to) {
    if (element.isReal()) {
      setReal(
          element, inout, to, operator.apply(real(element, in, from), real(element, inout, to)));
    } else if (element.isPair()) {
      locate(in, from, inout, to);
    } else if (element.isComplex()) {
      combineComplex(in, from, inout, to);
    } else {
      setWhole(inout, to, operator.apply(whole(element, in, from), whole(element, inout, to)));
    }
  }

  /** Keeps the better value, and of equal ones the lower index. */
  private void locate(MemorySegment in, long from, MemorySegment inout, long to) {
    int order = compare(element.value, in, from, inout, to);
    int indexAt = element.value.bytes();
    if (order == 0
        ? compare(element.index, in, from + indexAt, inout, to + indexAt) < 0
        : (order > 0) == (operator == Operator.MAXLOC)) {
      MemorySegment.copy(in, from, inout, to, element.bytes());
    }
  }

  private static int compare(
      ElementType kind, MemorySegment a, long aAt, MemorySegment b, long bAt) {
    // Adding zero makes -0.0 equal to 0.0.
    return kind.isReal()
        ? Double.compare(real(kind, a, aAt) + 0.0, real(kind, b, bAt) + 0.0)
        : Long.compare(whole(kind, a, aAt), whole(kind, b, bAt));
  }

  private void combineComplex(MemorySegment in, long from, MemorySegment inout, long to) {
    ElementType part =
        element == ElementType.FLOAT_COMPLEX ? ElementType.FLOAT : ElementType.DOUBLE;
    double a = real(part, in, from);
    double b = real(part, in, from + part.bytes());
    double c = real(part, inout, to);
    double d = real(part, inout, to + part.bytes());
    boolean sum = operator == Operator.SUM;
    setReal(part, inout, to, sum ? a + c : a * c - b * d);
    setReal(part, inout, to + part.bytes(), sum ? b + d : a * d + b * c);
  }

  private static double real(ElementType kind, MemorySegment data, long at) {
    return kind == ElementType.FLOAT
        ? data.get(JAVA_FLOAT_UNALIGNED, at)
        : data.get(JAVA_DOUBLE_UNALIGNED, at);
  }

  private static void setReal(ElementType kind, MemorySegment data, long at, double value) {
    if (kind == ElementType.FLOAT) {
      data.set(JAVA_FLOAT_UNALIGNED, at, (float) value);
    } else {
      data.set(JAVA_DOUBLE_UNALIGNED, at, value);
    }
  }

  private static long whole(ElementType kind, MemorySegment data, long at) {
    return switch (kind) {
      case LONG -> data.get(JAVA_LONG_UNALIGNED, at);
      case INT -> data.get(JAVA_INT_UNALIGNED, at);
      case SHORT -> data.get(JAVA_SHORT_UNALIGNED, at);
      case CHAR -> data.get(JAVA_CHAR_UNALIGNED, at);
      default -> data.get(JAVA_BYTE, at);
    };
  }

  private void setWhole(MemorySegment data, long at, long value) {
    switch (element.bytes()) {
      case Long.BYTES -> data.set(JAVA_LONG_UNALIGNED, at, value);
      case Integer.BYTES -> data.set(JAVA_INT_UNALIGNED, at, (int) value);
      case Short.BYTES -> data.set(JAVA_SHORT_UNALIGNED, at, (short) value);
      default -> data.set(JAVA_BYTE, at, (byte) value);
    }
  }
}
