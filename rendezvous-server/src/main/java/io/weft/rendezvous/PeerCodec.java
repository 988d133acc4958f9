package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.text.Text;
import io.weft.rendezvous.PeerMessage.Beat;
import io.weft.rendezvous.PeerMessage.CallBack;
import io.weft.rendezvous.PeerMessage.CallFailed;
import io.weft.rendezvous.PeerMessage.CalledBack;
import io.weft.rendezvous.PeerMessage.Hello;
import io.weft.rendezvous.PeerMessage.Leg;
import io.weft.rendezvous.PeerMessage.Mail;
import io.weft.rendezvous.PeerMessage.News;
import io.weft.rendezvous.PeerMessage.Other;
import io.weft.rendezvous.PeerMessage.Probe;
import io.weft.rendezvous.PeerMessage.Revoked;
import io.weft.rendezvous.PeerMessage.Rewind;
import io.weft.rendezvous.PeerMessage.Verdict;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The bytes of the messages between servers. Their types start above those of a node's. */
final class PeerCodec {
  private static final int PROTOCOL = 2;

  // Types.
  private static final int HELLO = 64;
  private static final int BEAT = 65;
  private static final int NEWS = 66;
  private static final int REWIND = 67;
  private static final int MAIL = 68;
  private static final int PROBE = 69;
  private static final int VERDICT = 70;
  private static final int LEG = 71;
  private static final int CALL_BACK = 72;
  private static final int CALLED_BACK = 73;
  private static final int CALL_FAILED = 74;
  private static final int REVOKED = 75;
  private static final int INQUIRY = 80;
  private static final int PORTRAIT = 81;
  private static final int ACCOUNT = 82;

  // Tags, each with one meaning in every type.
  private static final int PROTOCOL_VERSION = 1;
  private static final int SERVER = 2;
  private static final int VERSION = 3;
  private static final int ITEM = 4;
  private static final int NAME = 5;
  private static final int HOPS = 6;
  private static final int BODY = 7;
  private static final int FROM = 8;
  private static final int REQUEST = 9;
  private static final int INCARNATION = 10;
  private static final int ALIVE = 11;
  private static final int REASON = 12;
  private static final int ENDPOINT = 14;
  private static final int CONFIRMED = 19;
  private static final int IDENTITY = 20;
  private static final int SITE = 30;

  private PeerCodec() {}

  static byte[] encode(PeerMessage message) {
    FieldWriter out =
        switch (message) {
          case Hello m ->
              items(
                  opening(HELLO).number(SERVER, m.server()),
                  m.versions().entrySet(),
                  known ->
                      new FieldWriter(0)
                          .number(SERVER, known.getKey())
                          .number(VERSION, known.getValue()));
          case Beat _ -> new FieldWriter(BEAT);
          case News m ->
              items(
                  new FieldWriter(NEWS)
                      .number(SERVER, m.server())
                      .number(VERSION, m.after())
                      .bytes(IDENTITY, LedgerCodec.encode(m.identity())),
                  m.lines(),
                  LedgerCodec::line);
          case Rewind m ->
              new FieldWriter(REWIND).number(SERVER, m.server()).number(VERSION, m.version());
          case Mail m ->
              new FieldWriter(MAIL)
                  .text(NAME, m.to().toString())
                  .number(HOPS, m.hops())
                  .bytes(BODY, m.message());
          case Probe m ->
              new FieldWriter(PROBE)
                  .number(SERVER, m.to())
                  .number(HOPS, m.hops())
                  .number(FROM, m.from())
                  .number(REQUEST, m.request())
                  .number(INCARNATION, m.incarnation())
                  .bytes(ITEM, LedgerCodec.encode(m.claimant()));
          case Verdict m ->
              new FieldWriter(VERDICT)
                  .number(SERVER, m.to())
                  .number(HOPS, m.hops())
                  .number(REQUEST, m.request())
                  .flag(ALIVE, m.alive());
          case Leg m ->
              opening(LEG)
                  .text(NAME, m.to().toString())
                  .number(HOPS, m.hops())
                  .bytes(BODY, m.token());
          case CallBack m -> new FieldWriter(CALL_BACK).number(REQUEST, m.request());
          case CalledBack m -> opening(CALLED_BACK).number(REQUEST, m.request());
          case CallFailed m ->
              new FieldWriter(CALL_FAILED).number(REQUEST, m.request()).text(REASON, m.reason());
          case Revoked m ->
              new FieldWriter(REVOKED).bytes(BODY, m.list()).flag(CONFIRMED, m.confirmed());
          case PeerMessage.Inquiry m -> observation(INQUIRY, m);
          case PeerMessage.Portrait m ->
              observation(PORTRAIT, m).text(SITE, m.site()).text(ENDPOINT, m.address());
          case PeerMessage.Account m ->
              observation(ACCOUNT, m)
                  .text(NAME, m.name().toString())
                  .number(INCARNATION, m.incarnation())
                  .bytes(BODY, m.report());
          case Other m -> new FieldWriter(m.type());
        };
    return out.toBytes();
  }

  private static FieldWriter observation(int type, PeerMessage.Observation message) {
    return new FieldWriter(type)
        .number(SERVER, message.to())
        .number(HOPS, message.hops())
        .number(FROM, message.from());
  }

  private static FieldWriter opening(int type) {
    return new FieldWriter(type).number(PROTOCOL_VERSION, PROTOCOL);
  }

  private static <T> FieldWriter items(
      FieldWriter out, Collection<T> items, Function<T, FieldWriter> writer) {
    items.forEach(item -> out.bytes(ITEM, writer.apply(item).toBytes()));
    return out;
  }

  /**
   * Reads a message.
   *
   * @throws ProtocolException if it is malformed
   * @throws IOException with the reason, if it is a refusal
   */
  static PeerMessage decode(byte[] message) throws IOException {
    Fields in = Fields.parse(message);
    if (in.type() < HELLO
        && BootstrapMessage.decode(message) instanceof BootstrapMessage.Refused no) {
      throw new IOException("it refused: " + no.reason());
    }
    if (in.type() == HELLO || in.type() == LEG || in.type() == CALLED_BACK) {
      checkVersion(in.number(PROTOCOL_VERSION));
    }
    return switch (in.type()) {
      case HELLO -> new Hello(in.number(SERVER), versions(in));
      case BEAT -> new Beat();
      case NEWS ->
          new News(
              in.number(SERVER),
              LedgerCodec.identity(Fields.parse(in.bytes(IDENTITY))),
              in.number(VERSION),
              lines(in));
      case REWIND -> new Rewind(in.number(SERVER), in.number(VERSION));
      case MAIL -> new Mail(in.nodeName(NAME), hops(in), in.bytes(BODY));
      case PROBE ->
          new Probe(
              in.number(SERVER),
              hops(in),
              in.number(FROM),
              in.number(REQUEST),
              in.number(INCARNATION),
              LedgerCodec.holder(Fields.parse(in.bytes(ITEM))));
      case VERDICT -> new Verdict(in.number(SERVER), hops(in), in.number(REQUEST), in.has(ALIVE));
      case LEG -> new Leg(in.nodeName(NAME), hops(in), token(in));
      case CALL_BACK -> new CallBack(in.number(REQUEST));
      case CALLED_BACK -> new CalledBack(in.number(REQUEST));
      case CALL_FAILED -> new CallFailed(in.number(REQUEST), Text.printable(in.text(REASON)));
      case REVOKED -> new Revoked(in.bytes(BODY), in.has(CONFIRMED));
      case INQUIRY -> new PeerMessage.Inquiry(in.number(SERVER), hops(in), in.number(FROM));
      case PORTRAIT ->
          new PeerMessage.Portrait(
              in.number(SERVER),
              hops(in),
              in.number(FROM),
              Text.printable(in.text(SITE)),
              Text.printable(in.text(ENDPOINT)));
      case ACCOUNT ->
          new PeerMessage.Account(
              in.number(SERVER),
              hops(in),
              in.number(FROM),
              in.nodeName(NAME),
              in.number(INCARNATION),
              in.bytes(BODY));
      default -> new Other(in.type());
    };
  }

  private static void checkVersion(long version) throws ProtocolException {
    if (version != PROTOCOL) {
      throw new ProtocolException(
          "the servers speak versions %d and %d of their protocol; upgrade the older"
              .formatted(version, PROTOCOL));
    }
  }

  private static Map<Long, Long> versions(Fields hello) throws ProtocolException {
    Map<Long, Long> versions = new HashMap<>();
    for (byte[] item : hello.all(ITEM)) {
      Fields in = Fields.parse(item);
      versions.put(in.number(SERVER), in.number(VERSION));
    }
    return versions;
  }

  private static List<Ledger.Line> lines(Fields news) throws ProtocolException {
    List<Ledger.Line> lines = new ArrayList<>();
    for (byte[] item : news.all(ITEM)) {
      lines.add(LedgerCodec.line(Fields.parse(item)));
    }
    return lines;
  }

  private static byte[] token(Fields in) throws ProtocolException {
    byte[] token = in.bytes(BODY);
    check(token.length == BootstrapMessage.TOKEN_BYTES, "a relay token has the wrong size");
    return token;
  }

  private static int hops(Fields in) throws ProtocolException {
    return within(in, HOPS, PeerMessage.MAX_HOPS);
  }

  static int within(Fields in, int tag, int most) throws ProtocolException {
    long value = in.number(tag);
    if (value < 0 || value > most) {
      throw new ProtocolException("field %d is %d; expected 0 to %d".formatted(tag, value, most));
    }
    return (int) value;
  }

  static void check(boolean holds, String complaint) throws ProtocolException {
    if (!holds) {
      throw new ProtocolException(complaint);
    }
  }
}
