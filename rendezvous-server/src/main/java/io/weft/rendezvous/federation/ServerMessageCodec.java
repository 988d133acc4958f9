package io.weft.rendezvous.federation;

import io.weft.NodeName;
import io.weft.VirtualAddresses;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Text;
import io.weft.rendezvous.federation.ServerMessage.CallBack;
import io.weft.rendezvous.federation.ServerMessage.CallFailed;
import io.weft.rendezvous.federation.ServerMessage.CalledBack;
import io.weft.rendezvous.federation.ServerMessage.Hello;
import io.weft.rendezvous.federation.ServerMessage.KeepAlive;
import io.weft.rendezvous.federation.ServerMessage.NodeMessage;
import io.weft.rendezvous.federation.ServerMessage.Probe;
import io.weft.rendezvous.federation.ServerMessage.ProbeResult;
import io.weft.rendezvous.federation.ServerMessage.RelayHop;
import io.weft.rendezvous.federation.ServerMessage.Resend;
import io.weft.rendezvous.federation.ServerMessage.Revoked;
import io.weft.rendezvous.federation.ServerMessage.TableUpdate;
import io.weft.rendezvous.federation.ServerMessage.Unknown;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Encodes and decodes the messages between servers, with the table rows and identities in them.
 * Their type numbers start above those of the bootstrap protocol.
 */
public final class ServerMessageCodec {
  private static final int PROTOCOL = 3;
  private static final int MAX_TEXT_CHARS = 80;
  private static final int MAX_KEY_BYTES = 256;
  private static final int MAX_TICKET_SIGNATURE_BYTES = 1024;
  private static final int MAX_CERTIFICATES = 8;

  // Types.
  private static final int HELLO = 64;
  private static final int KEEP_ALIVE = 65;
  private static final int TABLE_UPDATE = 66;
  private static final int RESEND = 67;
  private static final int NODE_MESSAGE = 68;
  private static final int PROBE = 69;
  private static final int PROBE_RESULT = 70;
  private static final int RELAY_HOP = 71;
  private static final int CALL_BACK = 72;
  private static final int CALLED_BACK = 73;
  private static final int CALL_FAILED = 74;
  private static final int REVOKED = 75;
  private static final int STATUS_REQUEST = 80;
  private static final int SERVER_STATUS = 81;
  private static final int NODE_REPORT = 82;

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
  private static final int VIRTUAL_ADDRESS = 26;
  private static final int SITE = 30;

  private ServerMessageCodec() {}

  static FieldWriter encode(ServerMessage message) {
    return switch (message) {
      case Hello m -> hello(m);
      case KeepAlive _ -> new FieldWriter(KEEP_ALIVE);
      case TableUpdate m -> update(m);
      case Resend m ->
          new FieldWriter(RESEND).number(SERVER, m.server()).number(VERSION, m.version());
      case NodeMessage m ->
          new FieldWriter(NODE_MESSAGE)
              .text(NAME, m.to().toString())
              .number(HOPS, m.hops())
              .bytes(BODY, m.message());
      case Probe m ->
          addressed(PROBE, m)
              .number(FROM, m.from())
              .number(REQUEST, m.request())
              .number(INCARNATION, m.incarnation())
              .bytes(ITEM, write(new FieldWriter(0), m.claimant()).toBytes());
      case ProbeResult m ->
          addressed(PROBE_RESULT, m).number(REQUEST, m.request()).flag(ALIVE, m.alive());
      case RelayHop m ->
          opening(RELAY_HOP)
              .text(NAME, m.to().toString())
              .number(HOPS, m.hops())
              .bytes(BODY, m.token());
      case CallBack m -> new FieldWriter(CALL_BACK).number(REQUEST, m.request());
      case CalledBack m -> opening(CALLED_BACK).number(REQUEST, m.request());
      case CallFailed m ->
          new FieldWriter(CALL_FAILED).number(REQUEST, m.request()).text(REASON, m.reason());
      case Revoked m ->
          new FieldWriter(REVOKED).bytes(BODY, m.list()).flag(CONFIRMED, m.confirmed());
      case ServerMessage.StatusRequest m -> addressed(STATUS_REQUEST, m).number(FROM, m.from());
      case ServerMessage.ServerStatus m ->
          addressed(SERVER_STATUS, m)
              .number(FROM, m.from())
              .text(SITE, m.site())
              .text(ENDPOINT, m.address());
      case ServerMessage.NodeReport m ->
          addressed(NODE_REPORT, m)
              .number(FROM, m.from())
              .text(NAME, m.name().toString())
              .number(INCARNATION, m.incarnation())
              .bytes(BODY, m.report());
      case Unknown m -> new FieldWriter(m.type());
    };
  }

  private static FieldWriter addressed(int type, ServerMessage.Addressed message) {
    return new FieldWriter(type).number(SERVER, message.to()).number(HOPS, message.hops());
  }

  private static FieldWriter opening(int type) {
    return new FieldWriter(type).number(PROTOCOL_VERSION, PROTOCOL);
  }

  private static FieldWriter hello(Hello hello) {
    FieldWriter out = opening(HELLO).number(SERVER, hello.server());
    for (var known : hello.versions().entrySet()) {
      FieldWriter item = new FieldWriter(0).number(SERVER, known.getKey());
      out.bytes(ITEM, item.number(VERSION, known.getValue()).toBytes());
    }
    return out;
  }

  private static FieldWriter update(TableUpdate update) {
    FieldWriter out = new FieldWriter(TABLE_UPDATE).number(SERVER, update.server());
    out.number(VERSION, update.after()).bytes(IDENTITY, encodeIdentity(update.identity()));
    for (TableRow row : update.rows()) {
      out.bytes(ITEM, unsigned(row).bytes(KEY_SIGNATURE, row.signature().array()).toBytes());
    }
    return out;
  }

  /**
   * Reads a message.
   *
   * @throws ProtocolException if it is malformed
   * @throws IOException with the reason, if it is a refusal
   */
  public static ServerMessage decode(byte[] message) throws IOException {
    Fields in = Fields.parse(message);
    if (in.type() < HELLO
        && BootstrapMessage.decode(message) instanceof BootstrapMessage.Refused no) {
      throw new IOException("it refused: " + no.reason());
    }
    if (in.type() == HELLO || in.type() == RELAY_HOP || in.type() == CALLED_BACK) {
      checkVersion(in.number(PROTOCOL_VERSION));
    }
    return switch (in.type()) {
      case HELLO -> new Hello(in.number(SERVER), versions(in));
      case KEEP_ALIVE -> new KeepAlive();
      case TABLE_UPDATE ->
          new TableUpdate(
              in.number(SERVER),
              identity(Fields.parse(in.bytes(IDENTITY))),
              in.number(VERSION),
              in.items(ITEM, ServerMessageCodec::row));
      case RESEND -> new Resend(in.number(SERVER), in.number(VERSION));
      case NODE_MESSAGE -> new NodeMessage(in.nodeName(NAME), hops(in), in.bytes(BODY));
      case PROBE ->
          new Probe(
              in.number(SERVER),
              hops(in),
              in.number(FROM),
              in.number(REQUEST),
              in.number(INCARNATION),
              registration(Fields.parse(in.bytes(ITEM))));
      case PROBE_RESULT ->
          new ProbeResult(in.number(SERVER), hops(in), in.number(REQUEST), in.has(ALIVE));
      case RELAY_HOP -> new RelayHop(in.nodeName(NAME), hops(in), token(in));
      case CALL_BACK -> new CallBack(in.number(REQUEST));
      case CALLED_BACK -> new CalledBack(in.number(REQUEST));
      case CALL_FAILED -> new CallFailed(in.number(REQUEST), Text.printable(in.text(REASON)));
      case REVOKED -> new Revoked(in.bytes(BODY), in.has(CONFIRMED));
      case STATUS_REQUEST ->
          new ServerMessage.StatusRequest(in.number(SERVER), hops(in), in.number(FROM));
      case SERVER_STATUS ->
          new ServerMessage.ServerStatus(
              in.number(SERVER),
              hops(in),
              in.number(FROM),
              Text.printable(in.text(SITE)),
              Text.printable(in.text(ENDPOINT)));
      case NODE_REPORT ->
          new ServerMessage.NodeReport(
              in.number(SERVER),
              hops(in),
              in.number(FROM),
              in.nodeName(NAME),
              in.number(INCARNATION),
              in.bytes(BODY));
      default -> new Unknown(in.type());
    };
  }

  private static void checkVersion(long version) throws ProtocolException {
    if (version != PROTOCOL) {
      throw new ProtocolException(
          "the servers speak versions %s and %s of their protocol; upgrade the older"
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

  private static byte[] token(Fields in) throws ProtocolException {
    byte[] token = in.bytes(BODY);
    check(token.length == BootstrapMessage.TOKEN_BYTES, "a relay token has the wrong size");
    return token;
  }

  private static int hops(Fields in) throws ProtocolException {
    return within(in, HOPS, ServerMessage.MAX_HOPS);
  }

  /** Returns the bytes that a server signs for a row of its table. */
  public static byte[] statement(long server, TableRow row) {
    return unsigned(row).number(SERVER, server).toBytes();
  }

  private static FieldWriter unsigned(TableRow row) {
    FieldWriter out = new FieldWriter(0).number(SLOT, row.slot()).number(VERSION, row.version());
    switch (row.value()) {
      case RowValue.Neighbours content ->
          content.servers().stream()
              .sorted()
              .forEach(one -> out.bytes(ITEM, new FieldWriter(0).number(SERVER, one).toBytes()));
      case RowValue.Rulings content ->
          content.holders().entrySet().stream()
              .sorted(Map.Entry.comparingByKey(Comparator.comparingInt(VirtualAddresses::toInt)))
              .forEach(one -> out.bytes(ITEM, encodeRuling(one.getKey(), one.getValue())));
      case RowValue.Registration content -> write(out, content);
    }
    return out;
  }

  private static byte[] encodeRuling(Inet4Address address, NodeName holder) {
    return new FieldWriter(0)
        .bytes(VIRTUAL_ADDRESS, address.getAddress())
        .text(NAME, holder.toString())
        .toBytes();
  }

  private static FieldWriter write(FieldWriter out, RowValue.Registration registration) {
    out.text(NAME, registration.name().toString())
        .number(INCARNATION, registration.entry().incarnation())
        .text(ENDPOINT, registration.entry().address())
        .number(TIME, registration.entry().since().toEpochMilli())
        .bytes(VIRTUAL_ADDRESS, registration.virtualAddress().getAddress())
        .number(ATTEMPT, registration.attempt())
        .text(STATE, registration.state().name())
        .number(RESERVED_UNTIL, registration.reservedUntil().toEpochMilli())
        .text(SITE, registration.proof().serverSite())
        .bytes(TICKET_SIGNATURE, registration.proof().signature().array());
    registration.proof().chain().forEach(link -> out.bytes(CERTIFICATE, link.array()));
    return out;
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

  private static TableRow row(Fields in) throws ProtocolException {
    int slot = within(in, SLOT, TableRow.MAX_ROWS);
    return new TableRow(
        slot,
        in.number(VERSION),
        switch (slot) {
          case TableRow.NEIGHBOURS_SLOT -> neighbours(in);
          case TableRow.RULINGS_SLOT -> rulings(in);
          default -> registration(in);
        },
        bytes(in, KEY_SIGNATURE, MAX_KEY_BYTES));
  }

  private static RowValue neighbours(Fields row) throws ProtocolException {
    Set<Long> servers = new HashSet<>(row.items(ITEM, item -> item.number(SERVER)));
    check(servers.size() <= ServerMessage.MAX_NEIGHBOURS, "a server names too many neighbours");
    return new RowValue.Neighbours(servers);
  }

  private static RowValue rulings(Fields row) throws ProtocolException {
    Map<Inet4Address, NodeName> holders = new HashMap<>();
    for (byte[] item : row.all(ITEM)) {
      Fields ruling = Fields.parse(item);
      holders.put(ruling.virtualAddress(VIRTUAL_ADDRESS), ruling.nodeName(NAME));
    }
    check(holders.size() <= RowValue.Rulings.MAX_RULINGS, "a server makes too many rulings");
    return new RowValue.Rulings(holders);
  }

  private static RowValue.Registration registration(Fields in) throws ProtocolException {
    String state = in.text(STATE);
    RegistrationProof claim =
        new RegistrationProof(
            chain(in), shortText(in, SITE), new Bytes(in.bytes(TICKET_SIGNATURE)));
    check(claim.size() <= RegistrationProof.MAX_CHAIN_BYTES, "a node's claim is too long");
    return new RowValue.Registration(
        new Entry(
            in.nodeName(NAME),
            in.number(INCARNATION),
            shortText(in, ENDPOINT),
            Instant.ofEpochMilli(in.number(TIME)),
            in.virtualAddress(VIRTUAL_ADDRESS),
            ""),
        in.number(ATTEMPT),
        claim,
        Stream.of(RowValue.State.values())
            .filter(known -> known.name().equals(state))
            .findAny()
            .orElse(RowValue.State.DROPPED),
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
        chain.size() <= MAX_CERTIFICATES
            && RegistrationProof.size(chain) <= RegistrationProof.MAX_CHAIN_BYTES,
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
      throw new ProtocolException("field %s is %s; expected 0 to %s".formatted(tag, value, most));
    }
    return (int) value;
  }

  private static void check(boolean holds, String problem) throws ProtocolException {
    if (!holds) {
      throw new ProtocolException(problem);
    }
  }
}
