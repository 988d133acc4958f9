package io.weft.support.foreign;

/**
 * A C type and its size. Bindings declare these, their {@linkplain Field fields} and the constants
 * of a header as static fields, and a test has the C compiler check them all.
 */
public record Struct(String type, int bytes) {
  /** Declares a member, with dots in its name if it is nested. */
  public Field field(String member, int offset, int size) {
    return new Field(this, member, offset, size);
  }
}
