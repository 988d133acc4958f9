package io.weft.runtime.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.text.Text;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Optional;

/**
 * A message of the control handshake. It passes through the rendezvous, which could read or alter
 * it.
 *
 * @param handshakeId a random ID that the caller chose for this handshake
 * @param body a greeting, an encrypted signal, or the reason for declining
 * @param signature of a greeting; otherwise empty
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record HandshakeMessage(Kind kind, long handshakeId, byte[] body, byte[] signature) {
  private static final int HANDSHAKE_ID = 1;
  private static final int BODY = 2;
  private static final int SIGNATURE = 3;

  enum Kind {
    /** The caller's greeting. */
    HELLO(1),
    /** The answering greeting. */
    WELCOME(2),
    /** A {@link Signal}, under the agreed key. */
    SEALED(3),
    /** Ends the handshake for good. */
    DECLINE(4),
    /** Ends the handshake because it crossed another, or is not known. A new one may work. */
    RETRY(5),
    /** Asks for {@link #ALIVE}, or for {@link #RETRY} if the handshake is not known. */
    PROBE(6),
    /** The handshake is known, and its channel is open. */
    ALIVE(7);

    final int type;

    Kind(int type) {
      this.type = type;
    }
  }

  HandshakeMessage(Kind kind, long handshakeId, byte[] body) {
    this(kind, handshakeId, body, new byte[0]);
  }

  static HandshakeMessage ofText(Kind kind, long handshakeId, String text) {
    return new HandshakeMessage(kind, handshakeId, Text.printable(text).getBytes(UTF_8));
  }

  /** Returns the message that ends a handshake: {@code RETRY} if the reason is temporary. */
  static HandshakeMessage refusal(long handshakeId, IOException reason) {
    boolean passing =
        SetupException.is(reason, SetupException.Kind.CHANNEL_LOST)
            || SetupException.is(reason, SetupException.Kind.NO_SERVICE);
    return ofText(passing ? Kind.RETRY : Kind.DECLINE, handshakeId, Text.reason(reason));
  }

  String text() {
    return Text.printable(new String(body, UTF_8));
  }

  byte[] encode() {
    return new FieldWriter(kind.type)
        .number(HANDSHAKE_ID, handshakeId)
        .bytes(BODY, body)
        .bytes(SIGNATURE, signature)
        .toBytes();
  }

  /** Returns nothing for a kind that a later version added. */
  static Optional<HandshakeMessage> decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    for (Kind kind : Kind.values()) {
      if (kind.type == in.type()) {
        return Optional.of(
            new HandshakeMessage(
                kind, in.number(HANDSHAKE_ID), in.bytes(BODY), in.bytes(SIGNATURE)));
      }
    }
    return Optional.empty();
  }
}
