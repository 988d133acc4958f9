package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weft.NodeName;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Locale;

/** The server's side of the SOCKS5 handshake (RFC 1928). It reads no byte beyond the request. */
final class SocksServerCodec {
  private static final byte VERSION = 5;
  private static final byte NO_AUTHENTICATION = 0;
  private static final byte NO_ACCEPTABLE_METHOD = (byte) 0xff;
  private static final int CONNECT = 1;
  private static final byte IPV4 = 1;
  private static final byte DOMAIN_NAME = 3;
  private static final byte IPV6 = 4;

  /** The answers to a request. */
  enum Reply {
    SUCCEEDED(0),
    GENERAL_FAILURE(1),
    NOT_ALLOWED(2),
    NETWORK_UNREACHABLE(3),
    HOST_UNREACHABLE(4),
    CONNECTION_REFUSED(5),
    COMMAND_NOT_SUPPORTED(7),
    ADDRESS_TYPE_NOT_SUPPORTED(8);

    private final byte code;

    Reply(int code) {
      this.code = (byte) code;
    }

    /** Version, code, a reserved byte, and the bound address 0.0.0.0:0, since there is none. */
    ByteBuffer bytes() {
      return ByteBuffer.wrap(new byte[] {VERSION, code, 0, IPV4, 0, 0, 0, 0, 0, 0});
    }
  }

  /** The result of reading a client's request. */
  sealed interface Request {}

  record Connect(ServiceTarget target) implements Request {}

  /** A request that is not served, with the last bytes to send. */
  record Refused(ByteBuffer answer, String reason) implements Request {}

  /** Gives exactly that many bytes, or throws. */
  interface Input {
    byte[] read(int count) throws IOException;
  }

  /** Sends all of the bytes. */
  interface Output {
    void write(ByteBuffer bytes) throws IOException;
  }

  private SocksServerCodec() {}

  /** Returns the replies to the greeting and the request, for a client that is refused unread. */
  static ByteBuffer earlyRefusal() {
    ByteBuffer reply = Reply.NOT_ALLOWED.bytes();
    return ByteBuffer.allocate(2 + reply.remaining())
        .put(VERSION)
        .put(NO_AUTHENTICATION)
        .put(reply)
        .flip();
  }

  /** Negotiates the authentication method, and reads the request. */
  static Request read(Input in, Output out) throws IOException {
    if (in.read(1)[0] != VERSION) {
      return new Refused(ByteBuffer.allocate(0), "it does not speak SOCKS5");
    }
    if (readString(in).indexOf(NO_AUTHENTICATION) < 0) {
      return new Refused(
          ByteBuffer.wrap(new byte[] {VERSION, NO_ACCEPTABLE_METHOD}),
          "it requires authentication, and this proxy has none");
    }
    out.write(ByteBuffer.wrap(new byte[] {VERSION, NO_AUTHENTICATION}));
    return request(in);
  }

  private static Request request(Input in) throws IOException {
    byte[] head = in.read(4); // version, command, reserved, type of address
    byte type = head[3];
    if (head[0] != VERSION) {
      return refuse(Reply.GENERAL_FAILURE, "its request is not SOCKS5");
    }
    if (type != DOMAIN_NAME && type != IPV4 && type != IPV6) {
      return refuse(Reply.ADDRESS_TYPE_NOT_SUPPORTED, "its type of address is unknown");
    }
    String host =
        type == DOMAIN_NAME
            ? readString(in)
            : InetAddress.getByAddress(in.read(type == IPV4 ? 4 : 16)).getHostAddress();
    int port = ByteBuffer.wrap(in.read(2)).getChar();
    if (head[1] != CONNECT) {
      return refuse(Reply.COMMAND_NOT_SUPPORTED, "only CONNECT is served, not BIND or UDP");
    }
    if (type != DOMAIN_NAME) {
      return refuse(
          Reply.ADDRESS_TYPE_NOT_SUPPORTED,
          "it asks for the address " + host + ": let the proxy resolve names, as socks5h:// does");
    }
    return connect(host, port);
  }

  private static Request connect(String host, int port) {
    String name = host.toLowerCase(Locale.ROOT);
    if (!name.matches("[^.]+\\.[^.]+\\.weft\\.?")) {
      return refuse(
          Reply.NOT_ALLOWED, "it asks for " + Text.printable(host) + ", not for NAME.SITE.weft");
    }
    try {
      NodeName node = NodeName.parse(name.substring(0, name.lastIndexOf(".weft")));
      return new Connect(new ServiceTarget(node.toString(), Integer.toString(port)));
    } catch (IllegalArgumentException e) {
      return refuse(Reply.HOST_UNREACHABLE, Text.printable(Text.reason(e)));
    }
  }

  /** Reads a length and that many bytes, each of which becomes one character. */
  private static String readString(Input in) throws IOException {
    return new String(in.read(Byte.toUnsignedInt(in.read(1)[0])), ISO_8859_1);
  }

  private static Refused refuse(Reply reply, String reason) {
    return new Refused(reply.bytes(), reason);
  }
}
