package io.weft.cli.transfer;

import io.weft.internal.codec.Sha256;
import java.security.MessageDigest;
import java.util.HexFormat;

/** The length and SHA-256 of the first bytes of a file. */
final class PrefixDigest {
  static final PrefixDigest EMPTY = new PrefixDigest(0, Sha256.create());

  private final long bytes;
  private final MessageDigest state;
  private final byte[] digest;

  /** Takes a digest that has seen those bytes. */
  PrefixDigest(long bytes, MessageDigest state) {
    this.bytes = bytes;
    this.state = state;
    digest = continuation().digest();
  }

  long bytes() {
    return bytes;
  }

  byte[] digest() {
    return digest.clone();
  }

  String hex() {
    return HexFormat.of().formatHex(digest);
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
