package io.weft.runtime;

import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import io.weft.trust.Renewal;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A message of the negotiation of one stack. The same messages open a control channel, sealed on
 * the bootstrap channel, and a data connection, on the control channel.
 *
 * <pre>{@code
 * initiator            acceptor
 *   Propose      ->              checks its rules
 *   Talk        <->    Talk      both open their layers
 *               <-     Ready
 *   Commit       ->              this one has won
 * }</pre>
 *
 * Either end can send {@link Abort} instead.
 */
sealed interface Signal {
  // Types.
  int PROPOSE = 1;
  int TALK = 2;
  int READY = 3;
  int COMMIT = 4;
  int ABORT = 5;
  int PING = 6;
  int PONG = 7;
  int MOVED = 8;
  int STALLED = 9;
  int FORGOTTEN = 10;
  int REVOKED = 11;
  int RENEW = 12;
  int RENEWED = 13;
  int CLOSING = 14;
  int ACK = 15;

  // Fields.
  int ID = 1;
  int SERVICE = 2;
  int ASSEMBLY = 3;
  int WIRE_VERSION = 4;
  int PATH = 5;
  int BODY = 6;
  int FROM_INITIATOR = 7;
  int KIND = 8;
  int REASON = 9;
  int ABOVE = 10;
  int PARENT = 11;
  int PARENT_PATH = 12;
  int CERTIFICATE = 13;
  int BYTES = 14;
  int STATE = 15;

  int MAX_ALTERNATIVES = 8;

  /**
   * Asks for a stack.
   *
   * @param service null for a control channel
   * @param assembly the whole, also for a branch
   * @param above how many of its layers are above a branch
   * @param parent as in {@link Mount}, and so is {@code parentPath}
   * @param wireVersions one for each layer that it opens, down to the first that moves
   * @param first the driver's first message, if it was ready
   */
  record Propose(
      long id,
      @Nullable String service,
      String assembly,
      int above,
      long parent,
      String parentPath,
      List<String> wireVersions,
      @Nullable Talk first)
      implements Signal {}

  /** A layer's message. The path names the layer by the lanes and attempts that lead to it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Talk(long id, boolean fromInitiator, String path, byte[] body) implements Signal {}

  record Ready(long id) implements Signal {}

  record Commit(long id) implements Signal {}

  record Abort(long id, boolean fromInitiator, Refusal refusal) implements Signal {}

  /**
   * The sender has closed a connection after writing that many bytes, and asks for an {@link Ack}.
   */
  record Closing(long id, boolean fromInitiator, long bytes) implements Signal {}

  /** The sender has received that many of a connection's bytes. */
  record Ack(long id, boolean fromInitiator, long bytes, State state) implements Signal {
    /** The name is sent. All but the first say that the count is final. */
    enum State {
      RECEIVING,
      /** The clean end has arrived. */
      ENDED,
      /** The application has closed or aborted the connection, or has exited. */
      CLOSED,
      BROKEN
    }
  }

  /** The last signal on a link that the control channel has left for a better one. */
  record Moved() implements Signal {}

  /** The acceptor gets nothing on that path, which serves that layer of its parent. */
  record Stalled(long parent, String layer, long path) implements Signal {}

  /** The answer to {@link Stalled} for a connection that the initiator has ended. */
  record Forgotten(long id) implements Signal {}

  /** What concerns the tickets of a control channel's ends, and no one stack. */
  sealed interface OfTickets extends Signal {}

  /** Passes on a revocation list. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Revoked(byte[] list) implements OfTickets {}

  /** The sender has a new ticket, which it will show once it has got {@link Renewed}. */
  record Renew(Renewal renewal) implements OfTickets {}

  /** The answer to {@link Renew}: nothing, or why the new ticket does not count. */
  record Renewed(String objection) implements OfTickets {}

  record Ping() implements Signal {}

  /** Also stands for any type that a later version adds: it shows life and asks nothing. */
  record Pong() implements Signal {}

  default byte[] encode() {
    FieldWriter out =
        switch (this) {
          case Propose propose -> write(propose);
          case Talk talk ->
              new FieldWriter(TALK)
                  .number(ID, talk.id())
                  .flag(FROM_INITIATOR, talk.fromInitiator())
                  .text(PATH, talk.path())
                  .bytes(BODY, talk.body());
          case Ready ready -> new FieldWriter(READY).number(ID, ready.id());
          case Commit commit -> new FieldWriter(COMMIT).number(ID, commit.id());
          case Abort abort -> write(abort);
          case Closing closing ->
              new FieldWriter(CLOSING)
                  .number(ID, closing.id())
                  .flag(FROM_INITIATOR, closing.fromInitiator())
                  .number(BYTES, closing.bytes());
          case Ack ack ->
              new FieldWriter(ACK)
                  .number(ID, ack.id())
                  .flag(FROM_INITIATOR, ack.fromInitiator())
                  .number(BYTES, ack.bytes())
                  .text(STATE, ack.state().name());
          case Moved _ -> new FieldWriter(MOVED);
          case Stalled stalled ->
              new FieldWriter(STALLED)
                  .number(PARENT, stalled.parent())
                  .text(PARENT_PATH, stalled.layer())
                  .number(ID, stalled.path());
          case Forgotten forgotten -> new FieldWriter(FORGOTTEN).number(ID, forgotten.id());
          case Revoked revoked -> new FieldWriter(REVOKED).bytes(BODY, revoked.list());
          case Renew renew -> write(renew.renewal());
          case Renewed renewed -> new FieldWriter(RENEWED).text(REASON, renewed.objection());
          case Ping _ -> new FieldWriter(PING);
          case Pong _ -> new FieldWriter(PONG);
        };
    return out.toBytes();
  }

  private static FieldWriter write(Propose propose) {
    FieldWriter out = new FieldWriter(PROPOSE).number(ID, propose.id());
    out.text(ASSEMBLY, propose.assembly());
    propose.wireVersions().forEach(version -> out.text(WIRE_VERSION, version));
    if (propose.above() > 0) {
      out.number(ABOVE, propose.above())
          .number(PARENT, propose.parent())
          .text(PARENT_PATH, propose.parentPath());
    }
    if (propose.service() != null) {
      out.text(SERVICE, propose.service());
    }
    if (propose.first() != null) {
      out.text(PATH, propose.first().path()).bytes(BODY, propose.first().body());
    }
    return out;
  }

  private static FieldWriter write(Renewal renewal) {
    FieldWriter out = new FieldWriter(RENEW).bytes(BODY, renewal.signature());
    renewal.chain().forEach(link -> out.bytes(CERTIFICATE, link));
    return out;
  }

  private static FieldWriter write(Abort abort) {
    FieldWriter out =
        new FieldWriter(ABORT)
            .number(ID, abort.id())
            .flag(FROM_INITIATOR, abort.fromInitiator())
            .text(KIND, abort.refusal().kind.name())
            .text(REASON, Text.printable(abort.refusal().reason()));
    abort.refusal().alternatives.stream()
        .limit(MAX_ALTERNATIVES)
        .forEach(assembly -> out.text(ASSEMBLY, assembly.toString()));
    return out;
  }

  static Signal decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    return switch (in.type()) {
      case PROPOSE ->
          new Propose(
              in.number(ID),
              in.has(SERVICE) ? in.text(SERVICE) : null,
              in.text(ASSEMBLY),
              in.has(ABOVE) ? Math.clamp(in.number(ABOVE), 0, Integer.MAX_VALUE) : 0,
              in.has(ABOVE) ? in.number(PARENT) : 0,
              in.has(ABOVE) ? in.text(PARENT_PATH) : "",
              in.texts(WIRE_VERSION),
              in.has(PATH) ? readTalk(in, true) : null);
      case TALK -> readTalk(in, in.has(FROM_INITIATOR));
      case READY -> new Ready(in.number(ID));
      case COMMIT -> new Commit(in.number(ID));
      case ABORT -> new Abort(in.number(ID), in.has(FROM_INITIATOR), readRefusal(in));
      case CLOSING -> new Closing(in.number(ID), in.has(FROM_INITIATOR), in.number(BYTES));
      case ACK -> readAck(in);
      case MOVED -> new Moved();
      case STALLED -> new Stalled(in.number(PARENT), in.text(PARENT_PATH), in.number(ID));
      case FORGOTTEN -> new Forgotten(in.number(ID));
      case REVOKED -> new Revoked(in.bytes(BODY));
      case RENEW -> new Renew(new Renewal(in.all(CERTIFICATE), in.bytes(BODY)));
      case RENEWED -> new Renewed(Text.printable(in.text(REASON)));
      case PING -> new Ping();
      default -> new Pong();
    };
  }

  private static Talk readTalk(Fields in, boolean fromInitiator) throws ProtocolException {
    return new Talk(in.number(ID), fromInitiator, in.text(PATH), in.bytes(BODY));
  }

  private static Ack readAck(Fields in) throws ProtocolException {
    Ack.State state =
        switch (in.text(STATE)) {
          case "RECEIVING" -> Ack.State.RECEIVING;
          case "ENDED" -> Ack.State.ENDED;
          case "CLOSED" -> Ack.State.CLOSED;
          default -> Ack.State.BROKEN;
        };
    return new Ack(in.number(ID), in.has(FROM_INITIATOR), in.number(BYTES), state);
  }

  private static Refusal readRefusal(Fields in) throws ProtocolException {
    Refusal.Kind kind =
        switch (in.text(KIND)) {
          case "NO_SERVICE" -> Refusal.Kind.NO_SERVICE;
          case "DECLINED" -> Refusal.Kind.DECLINED;
          case "DENIED" -> Refusal.Kind.DENIED;
          case "GONE" -> Refusal.Kind.GONE;
          case "UNSHARED" -> Refusal.Kind.UNSHARED;
          default -> Refusal.Kind.ASSEMBLY;
        };
    List<Assembly> alternatives = new ArrayList<>();
    for (String text : in.texts(ASSEMBLY).stream().limit(MAX_ALTERNATIVES).toList()) {
      try {
        alternatives.add(Assembly.parse(text));
      } catch (IllegalArgumentException ofALaterVersion) {
        // What cannot be read cannot be tried.
      }
    }
    return new Refusal(kind, Text.printable(in.text(REASON)), alternatives);
  }
}
