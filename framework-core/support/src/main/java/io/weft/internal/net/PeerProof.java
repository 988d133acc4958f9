package io.weft.internal.net;

import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;

/** Authenticates a new link by exchanging bytes that both ends derived from a shared secret. */
public final class PeerProof {
  private PeerProof() {}

  /**
   * Sends {@code mine}, checks that {@code expected} comes, and returns the link. It closes the
   * link on failure.
   */
  public static Link exchange(Link link, byte[] mine, byte[] expected, Deadline deadline)
      throws IOException {
    try (BlockingLink wire = new BlockingLink(link, "the new connection")) {
      ByteBuffer theirs = ByteBuffer.allocate(expected.length);
      wire.write(ByteBuffer.wrap(mine), deadline);
      wire.readFully(theirs, deadline);
      check(theirs.array(), expected);
      return wire.detach();
    }
  }

  public static void check(byte[] theirs, byte[] expected) throws ProtocolException {
    if (!MessageDigest.isEqual(theirs, expected)) {
      throw new ProtocolException("the other end of this path belongs to another connection");
    }
  }
}
