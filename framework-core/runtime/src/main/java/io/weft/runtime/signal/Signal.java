package io.weft.runtime.signal;

import io.weft.internal.text.Text;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.spi.Assembly;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import io.weft.trust.Renewal;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A message of the signalling protocol, which negotiates stacks. The same messages open a control
 * channel, encrypted on the bootstrap channel, and a data connection, on the control channel.
 *
 * <pre>{@code
 * initiator             acceptor
 *   Propose       ->                    checks its rules
 *   LayerMessage <->    LayerMessage    both open their layers
 *                <-     Ready
 *   Commit        ->                    this stack has won
 * }</pre>
 *
 * Either end can send {@link Abort} instead. On a shared link, the proposal is also the commit.
 */
public sealed interface Signal {
  // Types.
  int PROPOSE = 1;
  int LAYER_MESSAGE = 2;
  int READY = 3;
  int COMMIT = 4;
  int ABORT = 5;
  int PING = 6;
  int PONG = 7;
  int MOVED = 8;
  int STALLED = 9;
  int UNKNOWN_STACK = 10;
  int REVOKED = 11;
  int RENEW = 12;
  int RENEWED = 13;
  int CLOSING = 14;
  int ACK = 15;
  int LIST_SERVICES = 16;
  int SERVICES = 17;

  // Fields.
  int ID = 1;
  int SERVICE = 2;
  int ASSEMBLY = 3;
  int WIRE_VERSION = 4;
  int LAYER_ID = 5;
  int BODY = 6;
  int FROM_INITIATOR = 7;
  int KIND = 8;
  int REASON = 9;
  int ABOVE = 10;
  int PARENT = 11;
  int PARENT_LAYER_ID = 12;
  int CERTIFICATE = 13;
  int BYTES = 14;
  int STATE = 15;
  int MORE = 16;
  int SOURCE_PORT = 17;

  int MAX_ALTERNATIVES = 8;
  int MAX_OFFERED = 8;

  /**
   * Asks for a stack.
   *
   * @param service null for a control channel
   * @param assembly the whole assembly, also for a branch
   * @param above how many of its layers are above a branch
   * @param parent the ID of the stack that a path belongs to; 0 for a shared link, -1 for a trial
   * @param parentLayerId the layer of that stack that the path serves
   * @param wireVersions one for each layer that it opens, down to the first that moves
   * @param first the driver's first message, if it was ready
   * @param sourcePort as in {@link Commit}, which a proposal on a shared link does without
   */
  record Propose(
      long id,
      @Nullable String service,
      String assembly,
      int above,
      long parent,
      String parentLayerId,
      List<String> wireVersions,
      @Nullable LayerMessage first,
      int sourcePort)
      implements Signal {}

  /** A layer's set-up message. The layer ID lists the lanes and attempts that lead to the layer. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record LayerMessage(long id, boolean fromInitiator, String layerId, byte[] body)
      implements Signal {}

  record Ready(long id) implements Signal {}

  /** The source port is that of a program under {@code weft run}, or 0. */
  record Commit(long id, int sourcePort) implements Signal {}

  record Abort(long id, boolean fromInitiator, SetupException reason) implements Signal {}

  /**
   * The sender has closed a connection after writing that many bytes, and asks for an {@link Ack}.
   */
  record Closing(long id, boolean fromInitiator, long bytes) implements Signal {}

  /** The sender has received that many of a connection's bytes. */
  record Ack(long id, boolean fromInitiator, long bytes, State state) implements Signal {
    /** The name is sent. All but the first say that the count is final. */
    public enum State {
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
  record Stalled(long parent, String layerId, long path) implements Signal {}

  /** The answer to {@link Stalled} for a connection that the initiator has ended. */
  record UnknownStack(long id) implements Signal {}

  /** A signal about the tickets of the two ends, rather than about one stack. */
  sealed interface TicketSignal extends Signal {}

  /** Passes on a revocation list. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Revoked(byte[] list) implements TicketSignal {}

  /** The sender has a new ticket, which it will show once it has got {@link Renewed}. */
  record Renew(Renewal renewal) implements TicketSignal {}

  /** The answer to {@link Renew}: nothing, or why the new ticket does not count. */
  record Renewed(String objection) implements TicketSignal {}

  /** A signal about the services that one end may use at the other. */
  sealed interface ServiceSignal extends Signal {}

  /** Asks for the services whose names sort after {@code after}. */
  record ListServices(long id, String after) implements ServiceSignal {}

  /** The answer to {@link ListServices}, sorted. {@code more} says that not all fitted. */
  record Services(long id, List<String> names, boolean more) implements ServiceSignal {}

  record Ping() implements Signal {}

  /**
   * Also stands for any type that a later version adds: it counts as a keep-alive and is ignored.
   */
  record Pong() implements Signal {}

  default byte[] encode() {
    return fields().toBytes();
  }

  private FieldWriter fields() {
    return switch (this) {
      case Propose m -> write(m);
      case LayerMessage m ->
          about(LAYER_MESSAGE, m.id(), m.fromInitiator())
              .text(LAYER_ID, m.layerId())
              .bytes(BODY, m.body());
      case Ready m -> new FieldWriter(READY).number(ID, m.id());
      case Commit m -> withSourcePort(new FieldWriter(COMMIT).number(ID, m.id()), m.sourcePort());
      case Abort m -> write(m);
      case Closing m -> about(CLOSING, m.id(), m.fromInitiator()).number(BYTES, m.bytes());
      case Ack m ->
          about(ACK, m.id(), m.fromInitiator())
              .number(BYTES, m.bytes())
              .text(STATE, m.state().name());
      case Moved _ -> new FieldWriter(MOVED);
      case Stalled m ->
          new FieldWriter(STALLED)
              .number(PARENT, m.parent())
              .text(PARENT_LAYER_ID, m.layerId())
              .number(ID, m.path());
      case UnknownStack m -> new FieldWriter(UNKNOWN_STACK).number(ID, m.id());
      case Revoked m -> new FieldWriter(REVOKED).bytes(BODY, m.list());
      case Renew(Renewal renewal) ->
          new FieldWriter(RENEW).bytes(BODY, renewal.signature()).all(CERTIFICATE, renewal.chain());
      case Renewed m -> new FieldWriter(RENEWED).text(REASON, m.objection());
      case ListServices m ->
          new FieldWriter(LIST_SERVICES).number(ID, m.id()).text(SERVICE, m.after());
      case Services m -> write(m);
      case Ping _ -> new FieldWriter(PING);
      case Pong _ -> new FieldWriter(PONG);
    };
  }

  /** Starts a signal about one stack. Each end numbers the stacks that it initiates. */
  private static FieldWriter about(int type, long id, boolean fromInitiator) {
    return new FieldWriter(type).number(ID, id).flag(FROM_INITIATOR, fromInitiator);
  }

  private static FieldWriter write(Propose propose) {
    FieldWriter out = new FieldWriter(PROPOSE).number(ID, propose.id());
    out.text(ASSEMBLY, propose.assembly());
    propose.wireVersions().forEach(version -> out.text(WIRE_VERSION, version));
    if (propose.above() > 0) {
      out.number(ABOVE, propose.above())
          .number(PARENT, propose.parent())
          .text(PARENT_LAYER_ID, propose.parentLayerId());
    }
    if (propose.service() != null) {
      out.text(SERVICE, propose.service());
    }
    if (propose.first() != null) {
      out.text(LAYER_ID, propose.first().layerId()).bytes(BODY, propose.first().body());
    }
    return withSourcePort(out, propose.sourcePort());
  }

  private static FieldWriter withSourcePort(FieldWriter out, int port) {
    return port == 0 ? out : out.number(SOURCE_PORT, port);
  }

  private static int readSourcePort(Fields in) throws ProtocolException {
    return in.has(SOURCE_PORT) ? (char) in.number(SOURCE_PORT) : 0;
  }

  private static FieldWriter write(Services services) {
    FieldWriter out =
        new FieldWriter(SERVICES).number(ID, services.id()).flag(MORE, services.more());
    services.names().forEach(name -> out.text(SERVICE, name));
    return out;
  }

  private static FieldWriter write(Abort abort) {
    FieldWriter out =
        about(ABORT, abort.id, abort.fromInitiator)
            .text(KIND, abort.reason().kind.name())
            .text(REASON, Text.printable(abort.reason().reason()));
    abort.reason().alternatives.stream()
        .limit(MAX_ALTERNATIVES)
        .forEach(assembly -> out.text(ASSEMBLY, assembly.toString()));
    abort.reason().offered.forEach(service -> out.text(SERVICE, service));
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
              in.has(ABOVE) ? in.text(PARENT_LAYER_ID) : "",
              in.texts(WIRE_VERSION),
              in.has(LAYER_ID) ? readLayerMessage(in, true) : null,
              readSourcePort(in));
      case LAYER_MESSAGE -> readLayerMessage(in, in.has(FROM_INITIATOR));
      case READY -> new Ready(in.number(ID));
      case COMMIT -> new Commit(in.number(ID), readSourcePort(in));
      case ABORT -> new Abort(in.number(ID), in.has(FROM_INITIATOR), readRefusal(in));
      case CLOSING -> new Closing(in.number(ID), in.has(FROM_INITIATOR), in.number(BYTES));
      case ACK -> readAck(in);
      case MOVED -> new Moved();
      case STALLED -> new Stalled(in.number(PARENT), in.text(PARENT_LAYER_ID), in.number(ID));
      case UNKNOWN_STACK -> new UnknownStack(in.number(ID));
      case REVOKED -> new Revoked(in.bytes(BODY));
      case RENEW -> new Renew(new Renewal(in.all(CERTIFICATE), in.bytes(BODY)));
      case RENEWED -> new Renewed(Text.printable(in.text(REASON)));
      case LIST_SERVICES -> new ListServices(in.number(ID), in.text(SERVICE));
      case SERVICES ->
          new Services(
              in.number(ID),
              in.texts(SERVICE).stream().map(Text::printable).toList(),
              in.has(MORE));
      case PING -> new Ping();
      default -> new Pong();
    };
  }

  private static LayerMessage readLayerMessage(Fields in, boolean fromInitiator)
      throws ProtocolException {
    return new LayerMessage(in.number(ID), fromInitiator, in.text(LAYER_ID), in.bytes(BODY));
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

  private static SetupException readRefusal(Fields in) throws ProtocolException {
    Kind kind =
        switch (in.text(KIND)) {
          case "NO_SERVICE" -> Kind.NO_SERVICE;
          case "DECLINED" -> Kind.DECLINED;
          case "DENIED" -> Kind.DENIED;
          case "GONE" -> Kind.GONE;
          case "UNSHARED" -> Kind.UNSHARED;
          default -> Kind.ASSEMBLY;
        };
    List<Assembly> alternatives = new ArrayList<>();
    for (String text : in.texts(ASSEMBLY).stream().limit(MAX_ALTERNATIVES).toList()) {
      try {
        alternatives.add(Assembly.parse(text));
      } catch (IllegalArgumentException ofALaterVersion) {
        // What cannot be read cannot be tried.
      }
    }
    List<String> offered =
        in.texts(SERVICE).stream().limit(MAX_OFFERED).map(Text::printable).toList();
    return new SetupException(kind, Text.printable(in.text(REASON)), alternatives, offered);
  }
}
