package io.weft.internal.ffi;

/**
 * A C type and its size. Bindings declare these, their {@linkplain StructField fields} and the
 * constants of a header as static fields, and a test has the C compiler check them all.
 */
public record NativeStruct(String type, int bytes) {
  /** Declares a member, with dots in its name if it is nested. */
  public StructField field(String member, int offset, int size) {
    return new StructField(this, member, offset, size);
  }
}
