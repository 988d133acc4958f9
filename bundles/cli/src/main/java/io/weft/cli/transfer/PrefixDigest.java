package io.weft.cli.transfer;

import io.weft.internal.codec.Sha256;
import java.security.MessageDigest;
import java.util.HexFormat;

/**
 * The length and SHA-256 of the first bytes of a file.
 *
 * @param state a digest that has seen those bytes. Only a {@link #continuation} may be updated.
 */
record PrefixDigest(long bytes, MessageDigest state) {
  static final PrefixDigest EMPTY = new PrefixDigest(0, Sha256.create());

  byte[] digest() {
    return continuation().digest();
  }

  String hex() {
    return HexFormat.of().formatHex(digest());
  }

  /** Returns a digest that has seen these bytes, and can take the next. */
  MessageDigest continuation() {
    try {
      return (MessageDigest) state.clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError("the JDK's SHA-256 can be cloned", e);
    }
  }
}
