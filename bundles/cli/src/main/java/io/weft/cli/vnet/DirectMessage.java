package io.weft.cli.vnet;

import io.weft.Connection;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What two agents say on {@link #SERVICE}, to find their LAN and to admit direct connections. */
sealed interface DirectMessage {
  String SERVICE = "weft.direct";

  int MAX_BYTES = 4096;
  int MAX_ENDPOINTS = 32;

  // Types.
  int HELLO = 1;
  int OFFER = 2;
  int PROBED = 3;
  int REQUEST = 4;
  int ANSWER = 5;

  // Tags.
  int JOB = 1;
  int ENDPOINT = 2;
  int SECRET = 3;
  int PORT = 4;

  /** The caller's job, or "", and its addresses with port 0. */
  record Hello(String job, List<TcpEndpoint> addresses) implements DirectMessage {}

  /** Where the server listens for probes. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Offer(byte[] secret, List<TcpEndpoint> listeners) implements DirectMessage {}

  /** The caller has finished its probes. */
  record Probed() implements DirectMessage {}

  /** The caller's program wants to connect from that real address. */
  record Request(TcpEndpoint source, int port) implements DirectMessage {}

  /** The real address of the listener, if the connection is admitted. */
  record Answer(Optional<TcpEndpoint> listener) implements DirectMessage {}

  default byte[] encode() {
    FieldWriter fields =
        switch (this) {
          case Hello m -> withEndpoints(HELLO, m.addresses).text(JOB, m.job);
          case Offer m -> withEndpoints(OFFER, m.listeners).bytes(SECRET, m.secret);
          case Probed _ -> new FieldWriter(PROBED);
          case Request m -> withEndpoints(REQUEST, List.of(m.source)).number(PORT, m.port);
          case Answer m -> withEndpoints(ANSWER, m.listener.stream().toList());
        };
    return fields.toBytes();
  }

  private static FieldWriter withEndpoints(int type, List<TcpEndpoint> endpoints) {
    FieldWriter out = new FieldWriter(type);
    endpoints.forEach(endpoint -> out.bytes(ENDPOINT, endpoint.toBytes()));
    return out;
  }

  static DirectMessage decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    List<TcpEndpoint> endpoints = new ArrayList<>();
    for (byte[] endpoint : in.all(ENDPOINT)) {
      endpoints.add(TcpEndpoint.parse(endpoint));
    }
    if (endpoints.size() > MAX_ENDPOINTS) {
      throw new ProtocolException(endpoints.size() + " addresses; the limit is " + MAX_ENDPOINTS);
    }
    return switch (in.type()) {
      case HELLO -> new Hello(in.text(JOB), endpoints);
      case OFFER -> new Offer(in.bytes(SECRET), endpoints);
      case PROBED -> new Probed();
      case REQUEST -> new Request(TcpEndpoint.parse(in.bytes(ENDPOINT)), port(in.number(PORT)));
      case ANSWER -> new Answer(endpoints.stream().findFirst());
      default -> throw new ProtocolException("unknown message type " + in.type());
    };
  }

  private static int port(long number) throws ProtocolException {
    if (number != (char) number) {
      throw new ProtocolException(number + " is not a port");
    }
    return (int) number;
  }

  default void send(Connection connection) throws IOException {
    byte[] body = encode();
    connection.write(
        ByteBuffer.allocate(Character.BYTES + body.length)
            .putChar((char) body.length)
            .put(body)
            .flip());
  }

  static <T extends DirectMessage> T receive(Connection connection, Class<T> expected)
      throws IOException {
    DataInputStream in = new DataInputStream(connection.inputStream());
    int size = in.readUnsignedShort();
    if (size > MAX_BYTES) {
      throw new ProtocolException("a message has " + size + " bytes; the limit is " + MAX_BYTES);
    }
    byte[] body = new byte[size];
    in.readFully(body);
    DirectMessage message = decode(body);
    if (!expected.isInstance(message)) {
      throw new ProtocolException("expected " + expected.getSimpleName() + " on " + SERVICE);
    }
    return expected.cast(message);
  }
}
