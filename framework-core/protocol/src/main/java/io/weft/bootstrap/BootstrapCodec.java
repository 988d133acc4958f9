package io.weft.bootstrap;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.FindAddress;
import io.weft.bootstrap.BootstrapMessage.FindNames;
import io.weft.bootstrap.BootstrapMessage.FindSimilar;
import io.weft.bootstrap.BootstrapMessage.Identify;
import io.weft.bootstrap.BootstrapMessage.Inquire;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.ListNodes;
import io.weft.bootstrap.BootstrapMessage.ListRevocations;
import io.weft.bootstrap.BootstrapMessage.NodeChanged;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.bootstrap.BootstrapMessage.Observe;
import io.weft.bootstrap.BootstrapMessage.Observed;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.Published;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.bootstrap.BootstrapMessage.Renew;
import io.weft.bootstrap.BootstrapMessage.Report;
import io.weft.bootstrap.BootstrapMessage.Revoked;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.bootstrap.BootstrapMessage.Unknown;
import io.weft.bootstrap.BootstrapMessage.UnwatchNodes;
import io.weft.bootstrap.BootstrapMessage.WatchNodes;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import io.weft.trust.Renewal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Encodes and decodes bootstrap messages. Text that is meant for people is made printable as it is
 * read.
 */
final class BootstrapCodec {
  // Types.
  private static final int REGISTER = 1;
  private static final int REGISTERED = 2;
  private static final int REFUSED = 3;
  private static final int ROUTE = 4;
  private static final int ROUTED = 5;
  private static final int UNDELIVERABLE = 6;
  private static final int LIST_NODES = 7;
  private static final int NODE_LIST = 8;
  private static final int PING = 9;
  private static final int PONG = 10;
  private static final int JOIN_RELAY = 11;
  private static final int RELAY_JOINED = 12;
  private static final int OBSERVE = 13;
  private static final int OBSERVED = 14;
  private static final int REVOKED = 15;
  private static final int PUBLISHED = 16;
  private static final int RENEW = 17;
  private static final int IDENTIFY = 18;
  private static final int LIST_REVOCATIONS = 19;
  private static final int INQUIRE = 20;
  private static final int REPORT = 21;
  private static final int FIND_NAMES = 22;
  private static final int FIND_ADDRESS = 23;
  private static final int FIND_SIMILAR = 24;
  private static final int WATCH_NODES = 25;
  private static final int UNWATCH_NODES = 26;
  private static final int NODE_CHANGED = 27;

  // Tags, each with one meaning in every type.
  private static final int VERSION = 1;
  private static final int NAME = 2;
  private static final int INCARNATION = 3;
  private static final int ADDRESS = 4;
  private static final int PORT = 5;
  private static final int TIME = 6;
  private static final int REASON = 7;
  private static final int PAYLOAD = 8;
  private static final int ABSENT = 9;
  private static final int REQUEST = 10;
  private static final int PATTERN = 11;
  private static final int ENTRY = 12;
  private static final int LAST = 13;
  private static final int ENDPOINT = 14;
  private static final int TOKEN = 15;
  private static final int ATTEMPT = 16;
  private static final int CERTIFICATE = 17;
  private static final int SIGNATURE = 18;
  private static final int CLAIM_SIGNATURE = 19;
  private static final int VIRTUAL_ADDRESS = 20;
  private static final int OWNER = 21;
  private static final int PATH = 30;
  private static final int SERVICE = 31;
  private static final int ASSEMBLY = 32;
  private static final int OUTGOING = 33;
  private static final int INCOMING = 34;
  private static final int OMITTED = 35;

  private static final int MAX_COUNT = 1_000_000_000;

  private BootstrapCodec() {}

  static FieldWriter encode(BootstrapMessage message) {
    return switch (message) {
      case Register m -> register(m);
      case Registered m ->
          observedAddress(REGISTERED, m.observed(), m.serverTime())
              .bytes(VIRTUAL_ADDRESS, m.virtualAddress().getAddress());
      case Observe _ -> opening(OBSERVE);
      case Observed m -> observedAddress(OBSERVED, m.address(), m.serverTime());
      case Refused m -> new FieldWriter(REFUSED).text(REASON, m.reason());
      case Route m ->
          new FieldWriter(ROUTE).text(NAME, m.to().toString()).bytes(PAYLOAD, m.payload());
      case Routed m ->
          new FieldWriter(ROUTED)
              .text(NAME, m.from().toString())
              .bytes(ADDRESS, m.fromAddress().getAddress())
              .bytes(PAYLOAD, m.payload());
      case Undeliverable m -> undeliverable(m);
      case ListNodes m ->
          new FieldWriter(LIST_NODES).number(REQUEST, m.request()).text(PATTERN, m.pattern());
      case NodeList m -> nodeList(m);
      case FindNames m -> findNames(m);
      case FindAddress m ->
          new FieldWriter(FIND_ADDRESS)
              .number(REQUEST, m.request())
              .bytes(VIRTUAL_ADDRESS, m.virtualAddress().getAddress());
      case FindSimilar m ->
          new FieldWriter(FIND_SIMILAR)
              .number(REQUEST, m.request())
              .text(NAME, m.name().toString());
      case WatchNodes m -> new FieldWriter(WATCH_NODES).number(REQUEST, m.request());
      case UnwatchNodes _ -> new FieldWriter(UNWATCH_NODES);
      case NodeChanged m -> nodeChanged(m);
      case Revoked m -> new FieldWriter(REVOKED).bytes(PAYLOAD, m.list());
      case Published m ->
          new FieldWriter(PUBLISHED).bytes(PAYLOAD, m.list()).text(REASON, m.problem());
      case Renew m ->
          new FieldWriter(RENEW)
              .bytes(SIGNATURE, m.renewal().signature())
              .all(CERTIFICATE, m.renewal().chain())
              .bytes(CLAIM_SIGNATURE, m.claimSignature().array());
      case Identify m -> new FieldWriter(IDENTIFY).bytes(TOKEN, m.secret().array());
      case ListRevocations _ -> opening(LIST_REVOCATIONS);
      case Ping _ -> new FieldWriter(PING);
      case Pong _ -> new FieldWriter(PONG);
      case JoinRelay m -> joinRelay(m);
      case RelayJoined _ -> new FieldWriter(RELAY_JOINED);
      case Inquire _ -> new FieldWriter(INQUIRE);
      case Report m -> report(m);
      case Unknown m -> new FieldWriter(m.type());
    };
  }

  private static FieldWriter opening(int type) {
    return new FieldWriter(type).number(VERSION, BootstrapMessage.VERSION);
  }

  private static FieldWriter register(Register claim) {
    FieldWriter out =
        opening(REGISTER)
            .text(NAME, claim.name().toString())
            .number(INCARNATION, claim.incarnation())
            .number(ATTEMPT, claim.attempt())
            .bytes(CLAIM_SIGNATURE, claim.signature().array());
    claim.held().ifPresent(address -> out.bytes(VIRTUAL_ADDRESS, address.getAddress()));
    return out;
  }

  private static FieldWriter joinRelay(JoinRelay join) {
    FieldWriter out = opening(JOIN_RELAY).bytes(TOKEN, join.token());
    join.towards().ifPresent(node -> out.text(NAME, node.toString()));
    return out;
  }

  private static FieldWriter observedAddress(int type, InetSocketAddress where, Instant when) {
    return new FieldWriter(type)
        .bytes(ADDRESS, where.getAddress().getAddress())
        .number(PORT, where.getPort())
        .number(TIME, when.toEpochMilli());
  }

  private static FieldWriter undeliverable(Undeliverable bounce) {
    FieldWriter out =
        new FieldWriter(UNDELIVERABLE)
            .text(NAME, bounce.to().toString())
            .flag(ABSENT, bounce.absent())
            .text(REASON, bounce.reason());
    bounce.departed().ifPresent(incarnation -> out.number(INCARNATION, incarnation));
    return out;
  }

  private static FieldWriter nodeList(NodeList list) {
    FieldWriter out =
        new FieldWriter(NODE_LIST).number(REQUEST, list.request()).flag(LAST, list.last());
    list.entries().forEach(entry -> out.bytes(ENTRY, encodeEntry(entry)));
    return out;
  }

  private static byte[] encodeEntry(Entry entry) {
    return new FieldWriter(0)
        .text(NAME, entry.name().toString())
        .number(INCARNATION, entry.incarnation())
        .text(ENDPOINT, entry.address())
        .number(TIME, entry.since().toEpochMilli())
        .bytes(VIRTUAL_ADDRESS, entry.virtualAddress().getAddress())
        .text(OWNER, entry.owner())
        .toBytes();
  }

  private static FieldWriter findNames(FindNames find) {
    FieldWriter out = new FieldWriter(FIND_NAMES).number(REQUEST, find.request());
    find.names().forEach(name -> out.text(NAME, name.toString()));
    return out;
  }

  private static FieldWriter nodeChanged(NodeChanged change) {
    FieldWriter out =
        new FieldWriter(NODE_CHANGED)
            .number(REQUEST, change.request())
            .text(NAME, change.name().toString());
    change.holder().ifPresent(entry -> out.bytes(ENTRY, encodeEntry(entry)));
    change.departed().ifPresent(incarnation -> out.number(INCARNATION, incarnation));
    return out;
  }

  private static FieldWriter report(Report report) {
    FieldWriter out = new FieldWriter(REPORT).number(OMITTED, report.omitted());
    for (PeerPath path : report.paths()) {
      FieldWriter item =
          new FieldWriter(0)
              .text(NAME, path.peer())
              .text(ASSEMBLY, path.assembly())
              .number(OUTGOING, path.outgoing())
              .number(INCOMING, path.incoming());
      path.service().ifPresent(service -> item.text(SERVICE, service));
      out.bytes(PATH, item.toBytes());
    }
    return out;
  }

  static BootstrapMessage decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    if (in.type() == REGISTER
        || in.type() == JOIN_RELAY
        || in.type() == OBSERVE
        || in.type() == LIST_REVOCATIONS) {
      checkVersion(in.number(VERSION));
    }
    try {
      return switch (in.type()) {
        case REGISTER ->
            new Register(
                in.nodeName(NAME),
                in.number(INCARNATION),
                in.number(ATTEMPT),
                new Bytes(in.bytes(CLAIM_SIGNATURE)),
                in.has(VIRTUAL_ADDRESS)
                    ? Optional.of(in.virtualAddress(VIRTUAL_ADDRESS))
                    : Optional.empty());
        case IDENTIFY -> new Identify(new Bytes(in.bytes(TOKEN)));
        case LIST_REVOCATIONS -> new ListRevocations();
        case REGISTERED ->
            new Registered(socketAddress(in), time(in), in.virtualAddress(VIRTUAL_ADDRESS));
        case OBSERVE -> new Observe();
        case OBSERVED -> new Observed(socketAddress(in), time(in));
        case REFUSED -> new Refused(Text.printable(in.text(REASON)));
        case ROUTE -> new Route(in.nodeName(NAME), in.bytes(PAYLOAD));
        case ROUTED -> new Routed(in.nodeName(NAME), address(in), in.bytes(PAYLOAD));
        case UNDELIVERABLE ->
            new Undeliverable(
                in.nodeName(NAME), in.has(ABSENT), Text.printable(in.text(REASON)), departed(in));
        case LIST_NODES -> new ListNodes(in.number(REQUEST), in.text(PATTERN));
        case NODE_LIST ->
            new NodeList(in.number(REQUEST), in.items(ENTRY, BootstrapCodec::entry), in.has(LAST));
        case FIND_NAMES ->
            new FindNames(
                in.number(REQUEST), in.texts(NAME).stream().map(NodeName::parse).toList());
        case FIND_ADDRESS ->
            new FindAddress(in.number(REQUEST), in.virtualAddress(VIRTUAL_ADDRESS));
        case FIND_SIMILAR -> new FindSimilar(in.number(REQUEST), in.nodeName(NAME));
        case WATCH_NODES -> new WatchNodes(in.number(REQUEST));
        case UNWATCH_NODES -> new UnwatchNodes();
        case NODE_CHANGED ->
            new NodeChanged(
                in.number(REQUEST),
                in.nodeName(NAME),
                in.items(ENTRY, BootstrapCodec::entry).stream().findFirst(),
                departed(in));
        case REVOKED -> new Revoked(in.bytes(PAYLOAD));
        case PUBLISHED -> new Published(in.bytes(PAYLOAD), Text.printable(in.text(REASON)));
        case RENEW ->
            new Renew(
                new Renewal(in.all(CERTIFICATE), in.bytes(SIGNATURE)),
                new Bytes(in.bytes(CLAIM_SIGNATURE)));
        case PING -> new Ping();
        case PONG -> new Pong();
        case JOIN_RELAY ->
            new JoinRelay(
                in.bytes(TOKEN), in.has(NAME) ? Optional.of(in.nodeName(NAME)) : Optional.empty());
        case RELAY_JOINED -> new RelayJoined();
        case INQUIRE -> new Inquire();
        case REPORT -> new Report(in.items(PATH, BootstrapCodec::path), count(in, OMITTED));
        default -> new Unknown(in.type());
      };
    } catch (IllegalArgumentException | ArithmeticException | UnknownHostException e) {
      throw new ProtocolException("bad message of type " + in.type() + ": " + Text.reason(e));
    }
  }

  private static void checkVersion(long version) throws ProtocolException {
    if (version != BootstrapMessage.VERSION) {
      throw new ProtocolException(
          "the node speaks version %s of the bootstrap protocol and the rendezvous %s; upgrade the older"
              .formatted(version, BootstrapMessage.VERSION));
    }
  }

  private static Entry entry(Fields in) throws ProtocolException {
    return new Entry(
        in.nodeName(NAME),
        in.number(INCARNATION),
        Text.printable(in.text(ENDPOINT)),
        time(in),
        in.virtualAddress(VIRTUAL_ADDRESS),
        Text.printable(in.text(OWNER)));
  }

  private static OptionalLong departed(Fields in) throws ProtocolException {
    return in.has(INCARNATION) ? OptionalLong.of(in.number(INCARNATION)) : OptionalLong.empty();
  }

  private static PeerPath path(Fields in) throws ProtocolException {
    return new PeerPath(
        in.nodeName(NAME).toString(),
        in.has(SERVICE) ? Optional.of(Text.printable(in.text(SERVICE))) : Optional.empty(),
        Text.printable(in.text(ASSEMBLY)),
        count(in, OUTGOING),
        count(in, INCOMING));
  }

  private static int count(Fields in, int tag) throws ProtocolException {
    return Math.clamp(in.number(tag), 0, MAX_COUNT);
  }

  private static InetAddress address(Fields in) throws ProtocolException, UnknownHostException {
    return InetAddress.getByAddress(in.bytes(ADDRESS));
  }

  private static InetSocketAddress socketAddress(Fields in)
      throws ProtocolException, UnknownHostException {
    return new InetSocketAddress(address(in), Math.toIntExact(in.number(PORT)));
  }

  private static Instant time(Fields in) throws ProtocolException {
    return Instant.ofEpochMilli(in.number(TIME));
  }
}
