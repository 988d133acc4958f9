package io.weft.mpi.data;

/** What a predefined datatype holds, which is what a predefined operation combines. */
public enum ElementType {
  BYTE(1),
  BOOLEAN(1),
  CHAR(2),
  SHORT(2),
  INT(4),
  LONG(8),
  FLOAT(4),
  DOUBLE(8),
  FLOAT_COMPLEX(8),
  DOUBLE_COMPLEX(16),
  INT2(INT, INT),
  SHORT_INT(SHORT, INT),
  LONG_INT(LONG, INT),
  FLOAT_INT(FLOAT, INT),
  DOUBLE_INT(DOUBLE, INT),
  SHORT2(SHORT, SHORT),
  LONG2(LONG, LONG),
  FLOAT2(FLOAT, FLOAT),
  DOUBLE2(DOUBLE, DOUBLE);

  private final int bytes;

  /** The parts of a pair. Any other element is its own value and index. */
  final ElementType value;

  final ElementType index;

  ElementType(int bytes) {
    this.bytes = bytes;
    this.value = this;
    this.index = this;
  }

  ElementType(ElementType value, ElementType index) {
    this.bytes = value.bytes + index.bytes;
    this.value = value;
    this.index = index;
  }

  /** Returns its size when packed. */
  public int bytes() {
    return bytes;
  }

  boolean isPair() {
    return value != this;
  }

  boolean isComplex() {
    return this == FLOAT_COMPLEX || this == DOUBLE_COMPLEX;
  }

  boolean isReal() {
    return this == FLOAT || this == DOUBLE;
  }
}
