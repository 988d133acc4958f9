package io.weft.rendezvous;

import static io.weft.rendezvous.PeerCodec.check;

import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The bytes of a ledger's lines and of its server's identity, inside a {@link PeerMessage}. */
final class LedgerCodec {
  private static final int MAX_TEXT_CHARS = 80;
  private static final int MAX_KEY_BYTES = 256;
  private static final int MAX_TICKET_SIGNATURE_BYTES = 1024;
  private static final int MAX_CERTIFICATES = 8;

  // Tags, with the meanings that they have in PeerCodec.
  private static final int SERVER = 2;
  private static final int VERSION = 3;
  private static final int ITEM = 4;
  private static final int NAME = 5;
  private static final int INCARNATION = 10;
  private static final int SLOT = 13;
  private static final int ENDPOINT = 14;
  private static final int TIME = 15;
  private static final int ATTEMPT = 16;
  private static final int CERTIFICATE = 17;
  private static final int STATE = 18;
  private static final int RESERVED_UNTIL = 21;
  private static final int TICKET_SIGNATURE = 22;
  private static final int KEY_SIGNATURE = 23;
  private static final int SIGNING_KEY = 24;
  private static final int AGREEMENT_KEY = 25;
  private static final int SITE = 30;

  private LedgerCodec() {}

  /** Returns what a server signs for a line of its ledger. */
  static byte[] statement(long server, Ledger.Line line) {
    return unsigned(line).number(SERVER, server).toBytes();
  }

  static FieldWriter line(Ledger.Line line) {
    return unsigned(line).bytes(KEY_SIGNATURE, line.signature().array());
  }

  private static FieldWriter unsigned(Ledger.Line line) {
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

  static byte[] encode(Fact.Holder holder) {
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

  static byte[] encode(ServerIdentity identity) {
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

  static Ledger.Line line(Fields in) throws ProtocolException {
    int slot = PeerCodec.within(in, SLOT, Ledgers.MAX_LINES);
    return new Ledger.Line(
        slot,
        in.number(VERSION),
        slot == Ledger.NEIGHBOURS_SLOT ? neighbours(in) : holder(in),
        bytes(in, KEY_SIGNATURE, MAX_KEY_BYTES));
  }

  private static Fact neighbours(Fields line) throws ProtocolException {
    Set<Long> servers = new HashSet<>();
    for (byte[] item : line.all(ITEM)) {
      servers.add(Fields.parse(item).number(SERVER));
    }
    check(servers.size() <= Peers.MAX_LINKS, "a server names too many neighbours");
    return new Fact.Neighbours(servers);
  }

  static Fact.Holder holder(Fields in) throws ProtocolException {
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

  static ServerIdentity identity(Fields in) throws ProtocolException {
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
}
