package io.weft.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Optional;

/**
 * What two nodes send each other through the rendezvous, which can read and alter it.
 *
 * @param session a random number that the caller chose for this introduction
 * @param body a greeting, a sealed signal, or the reason for declining
 * @param signature of a greeting; otherwise empty
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Envelope(Kind kind, long session, byte[] body, byte[] signature) {
  private static final int SESSION = 1;
  private static final int BODY = 2;
  private static final int SIGNATURE = 3;

  enum Kind {
    /** The caller's greeting. */
    HELLO(1),
    /** The answering greeting. */
    WELCOME(2),
    /** A {@link Signal}, under the agreed key. */
    SEALED(3),
    /** Ends the introduction for good. */
    DECLINE(4),
    /** Ends the introduction because it crossed another, or is not known. A new one may work. */
    RETRY(5),
    /** Asks for {@link #ALIVE}, or for {@link #RETRY} if the session is not known. */
    PROBE(6),
    /** The session is known. */
    ALIVE(7);

    final int type;

    Kind(int type) {
      this.type = type;
    }
  }

  Envelope(Kind kind, long session, byte[] body) {
    this(kind, session, body, new byte[0]);
  }

  static Envelope saying(Kind kind, long session, String text) {
    return new Envelope(kind, session, Text.printable(text).getBytes(UTF_8));
  }

  /** Ends an introduction: for good, unless the reason is one that passes. */
  static Envelope refusing(long session, IOException reason) {
    boolean passing =
        Refusal.is(reason, Refusal.Kind.CHANNEL_LOST)
            || Refusal.is(reason, Refusal.Kind.NO_SERVICE);
    return saying(passing ? Kind.RETRY : Kind.DECLINE, session, Text.reason(reason));
  }

  String text() {
    return Text.printable(new String(body, UTF_8));
  }

  byte[] encode() {
    return new FieldWriter(kind.type)
        .number(SESSION, session)
        .bytes(BODY, body)
        .bytes(SIGNATURE, signature)
        .toBytes();
  }

  /** Returns nothing for a kind that a later version added. */
  static Optional<Envelope> decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    for (Kind kind : Kind.values()) {
      if (kind.type == in.type()) {
        return Optional.of(
            new Envelope(kind, in.number(SESSION), in.bytes(BODY), in.bytes(SIGNATURE)));
      }
    }
    return Optional.empty();
  }
}
