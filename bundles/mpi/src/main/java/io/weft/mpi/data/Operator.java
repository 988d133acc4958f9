package io.weft.mpi.data;

import org.jspecify.annotations.Nullable;

/** The predefined operations. */
public enum Operator {
  MAX,
  MIN,
  SUM,
  PROD,
  LAND,
  BAND,
  LOR,
  BOR,
  LXOR,
  BXOR,
  MINLOC,
  MAXLOC,
  REPLACE,
  NO_OP;

  /**
   * Returns this operation on one kind of element.
   *
   * @param element null for a datatype that mixes several
   * @throws Fault if it is not defined on them
   */
  public Combiner on(@Nullable ElementType element) {
    if (this == REPLACE || this == NO_OP) {
      return PredefinedCombiner.of(this, ElementType.BYTE);
    }
    if (element == null || !accepts(element)) {
      throw new Fault(
          ErrorClass.OP,
          "MPI."
              + this
              + " is not defined on "
              + (element == null ? "a datatype that mixes elements" : "MPI." + element));
    }
    return PredefinedCombiner.of(this, element);
  }

  private boolean accepts(ElementType element) {
    boolean number = !element.isPair() && element != ElementType.BOOLEAN;
    return switch (this) {
      case MINLOC, MAXLOC -> element.isPair();
      case SUM, PROD -> number;
      case MAX, MIN -> number && !element.isComplex();
      default -> !element.isPair() && !element.isComplex() && !element.isReal();
    };
  }

  long apply(long a, long b) {
    return switch (this) {
      case MAX -> Math.max(a, b);
      case MIN -> Math.min(a, b);
      case SUM -> a + b;
      case PROD -> a * b;
      case LAND -> a != 0 && b != 0 ? 1 : 0;
      case LOR -> a != 0 || b != 0 ? 1 : 0;
      case LXOR -> (a != 0) != (b != 0) ? 1 : 0;
      case BAND -> a & b;
      case BOR -> a | b;
      case BXOR -> a ^ b;
      default -> throw new AssertionError(this);
    };
  }

  /** Floats pass through here too: a double's sum or product of two rounds to the same float. */
  double apply(double a, double b) {
    return switch (this) {
      case MAX -> Math.max(a, b);
      case MIN -> Math.min(a, b);
      case SUM -> a + b;
      case PROD -> a * b;
      default -> throw new AssertionError(this);
    };
  }
}
