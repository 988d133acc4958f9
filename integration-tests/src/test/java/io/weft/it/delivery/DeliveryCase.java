package io.weft.it.delivery;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Random;

/**
 * One connection: what its writer sends and how it ends, and how its reader behaves.
 *
 * @param slowMillis for how long the reader takes only a few bytes at a time
 * @param heartbeats whether the reader writes all the while
 */
record DeliveryCase(
    int id,
    String stack,
    Ending ending,
    int bytes,
    int lateMillis,
    int slowMillis,
    boolean heartbeats) {
  enum Ending {
    CLOSE,
    CLOSE_NODE,
    EXIT
  }

  /** From this size on the bytes are zeros, of which a compressing stack holds very many. */
  static final int ZEROS_FROM_BYTES = 16 << 20;

  static DeliveryCase parse(String text) {
    String[] words = text.split(" ", -1);
    return new DeliveryCase(
        Integer.parseInt(words[0]),
        words[1],
        Ending.valueOf(words[2]),
        Integer.parseInt(words[3]),
        Integer.parseInt(words[4]),
        Integer.parseInt(words[5]),
        Boolean.parseBoolean(words[6]));
  }

  byte[] payload() {
    byte[] payload = new byte[bytes];
    if (bytes < ZEROS_FROM_BYTES) {
      new Random(id).nextBytes(payload);
    }
    return payload;
  }

  /** Tells the reader which case this is. */
  void announce(OutputStream out) throws IOException {
    new DataOutputStream(out).writeUTF(toString());
  }

  @Override
  public String toString() {
    return "%s %s %s %s %s %s %s"
        .formatted(id, stack, ending, bytes, lateMillis, slowMillis, heartbeats);
  }
}
