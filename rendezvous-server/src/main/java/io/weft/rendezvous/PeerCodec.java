package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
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
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Encodes and decodes the messages between servers, with the table rows and identities in them.
 * Their type numbers start above those of the bootstrap protocol.
 */
final class PeerCodec {
  private static final int PROTOCOL = 2;
  private static final int MAX_TEXT_CHARS = 80;
  private static final int MAX_KEY_BYTES = 256;
  private static final int MAX_TICKET_SIGNATURE_BYTES = 1024;
  private static final int MAX_CERTIFICATES = 8;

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
  private static final int SLOT = 13;
  private static final int ENDPOINT = 14;
  private static final int TIME = 15;
  private static final int ATTEMPT = 16;
  private static final int CERTIFICATE = 17;
  private static final int STATE = 18;
  private static final int CONFIRMED = 19;
  private static final int IDENTITY = 20;
  private static final int RESERVED_UNTIL = 21;
  private static final int TICKET_SIGNATURE = 22;
  private static final int KEY_SIGNATURE = 23;
  private static final int SIGNING_KEY = 24;
  private static final int AGREEMENT_KEY = 25;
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
                      .bytes(IDENTITY, encodeIdentity(m.identity())),
                  m.lines(),
                  PeerCodec::line);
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
                  .bytes(ITEM, encodeHolder(m.claimant()));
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
              identity(Fields.parse(in.bytes(IDENTITY))),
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
              holder(Fields.parse(in.bytes(ITEM))));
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

  private static List<TableRow> lines(Fields news) throws ProtocolException {
    List<TableRow> lines = new ArrayList<>();
    for (byte[] item : news.all(ITEM)) {
      lines.add(line(Fields.parse(item)));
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

  /** Returns the bytes that a server signs for a row of its table. */
  static byte[] statement(long server, TableRow line) {
    return unsigned(line).number(SERVER, server).toBytes();
  }

  private static FieldWriter line(TableRow line) {
    return unsigned(line).bytes(KEY_SIGNATURE, line.signature().array());
  }

  private static FieldWriter unsigned(TableRow line) {
    FieldWriter out = new FieldWriter(0).number(SLOT, line.slot()).number(VERSION, line.version());
    switch (line.fact()) {
      case Fact.Neighbours fact ->
          fact.servers().stream()
              .sorted()
              .forEach(one -> out.bytes(ITEM, new FieldWriter(0).number(SERVER, one).toBytes()));
      case Fact.Holder fact -> write(out, fact);
    }
    return out;
  }

  private static byte[] encodeHolder(Fact.Holder holder) {
    FieldWriter out = new FieldWriter(0);
    write(out, holder);
    return out.toBytes();
  }

  private static void write(FieldWriter out, Fact.Holder holder) {
    out.text(NAME, holder.name().toString())
        .number(INCARNATION, holder.entry().incarnation())
        .text(ENDPOINT, holder.entry().address())
        .number(TIME, holder.entry().since().toEpochMilli())
        .number(ATTEMPT, holder.attempt())
        .text(STATE, holder.state().name())
        .number(RESERVED_UNTIL, holder.reservedUntil().toEpochMilli())
        .text(SITE, holder.claim().serverSite())
        .bytes(TICKET_SIGNATURE, holder.claim().signature().array());
    holder.claim().chain().forEach(link -> out.bytes(CERTIFICATE, link.array()));
  }

  private static byte[] encodeIdentity(ServerIdentity identity) {
    FieldWriter out =
        new FieldWriter(0)
            .bytes(SIGNING_KEY, identity.signingKey().array())
            .bytes(AGREEMENT_KEY, identity.agreementKey().array())
            .number(VERSION, identity.serial())
            .bytes(TICKET_SIGNATURE, identity.ticketSignature().array())
            .bytes(KEY_SIGNATURE, identity.keySignature().array());
    identity.chain().forEach(link -> out.bytes(CERTIFICATE, link.array()));
    return out.toBytes();
  }

  private static TableRow line(Fields in) throws ProtocolException {
    int slot = within(in, SLOT, TableRow.MAX_ROWS);
    return new TableRow(
        slot,
        in.number(VERSION),
        slot == TableRow.NEIGHBOURS_SLOT ? neighbours(in) : holder(in),
        bytes(in, KEY_SIGNATURE, MAX_KEY_BYTES));
  }

  private static Fact neighbours(Fields line) throws ProtocolException {
    Set<Long> servers = new HashSet<>();
    for (byte[] item : line.all(ITEM)) {
      servers.add(Fields.parse(item).number(SERVER));
    }
    check(servers.size() <= PeerMessage.MAX_NEIGHBOURS, "a server names too many neighbours");
    return new Fact.Neighbours(servers);
  }

  private static Fact.Holder holder(Fields in) throws ProtocolException {
    String state = in.text(STATE);
    Claim claim = new Claim(chain(in), shortText(in, SITE), new Bytes(in.bytes(TICKET_SIGNATURE)));
    check(claim.size() <= Claim.MAX_CHAIN_BYTES, "a node's claim is too long");
    return new Fact.Holder(
        new Entry(
            in.nodeName(NAME),
            in.number(INCARNATION),
            shortText(in, ENDPOINT),
            Instant.ofEpochMilli(in.number(TIME))),
        in.number(ATTEMPT),
        claim,
        Stream.of(Fact.State.values())
            .filter(known -> known.name().equals(state))
            .findAny()
            .orElse(Fact.State.DROPPED),
        Instant.ofEpochMilli(in.number(RESERVED_UNTIL)),
        null);
  }

  private static ServerIdentity identity(Fields in) throws ProtocolException {
    return new ServerIdentity(
        bytes(in, SIGNING_KEY, MAX_KEY_BYTES),
        bytes(in, AGREEMENT_KEY, MAX_KEY_BYTES),
        in.number(VERSION),
        chain(in),
        bytes(in, TICKET_SIGNATURE, MAX_TICKET_SIGNATURE_BYTES),
        bytes(in, KEY_SIGNATURE, MAX_KEY_BYTES),
        null);
  }

  private static List<Bytes> chain(Fields in) throws ProtocolException {
    List<Bytes> chain = in.all(CERTIFICATE).stream().map(Bytes::new).toList();
    check(
        chain.size() <= MAX_CERTIFICATES && Claim.size(chain) <= Claim.MAX_CHAIN_BYTES,
        "a chain of certificates is too long");
    return chain;
  }

  private static Bytes bytes(Fields in, int tag, int most) throws ProtocolException {
    byte[] value = in.bytes(tag);
    check(value.length <= most, "a key or a signature is too long");
    return new Bytes(value);
  }

  private static String shortText(Fields in, int tag) throws ProtocolException {
    String text = in.text(tag);
    check(
        text.length() <= MAX_TEXT_CHARS && text.chars().allMatch(c -> c > ' ' && c <= '~'),
        "a node's address or site is malformed");
    return text;
  }

  private static int within(Fields in, int tag, int most) throws ProtocolException {
    long value = in.number(tag);
    if (value < 0 || value > most) {
      throw new ProtocolException("field %d is %d; expected 0 to %d".formatted(tag, value, most));
    }
    return (int) value;
  }

  private static void check(boolean holds, String complaint) throws ProtocolException {
    if (!holds) {
      throw new ProtocolException(complaint);
    }
  }
}
