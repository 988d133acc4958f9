package io.weft.component.socks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.internal.net.NoProxyList;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.proxy.ProxyCredentials;
import io.weft.support.proxy.ProxyDriver;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Optional;

/** The client's side of SOCKS5 (RFC 1928), with passwords (RFC 1929). */
final class SocksDriver extends ProxyDriver {
  private static final byte VERSION = 5;
  private static final byte LOGIN_VERSION = 1;
  private static final byte CONNECT = 1;
  private static final byte SUCCESS = 0;

  // Methods.
  private static final byte ANONYMOUS = 0;
  private static final byte PASSWORD = 2;

  // Types of address.
  private static final byte IPV4 = 1;
  private static final byte NAME = 3;
  private static final byte IPV6 = 4;

  private static final int MAX_FIELD_BYTES = 255;

  /** The longest message is a login: a version, and two fields with their lengths. */
  private static final int MAX_MESSAGE_BYTES = 1 + 2 * (1 + MAX_FIELD_BYTES);

  SocksDriver() {
    super("socks", "SOCKS5", "socks5", "socks5h", "socks");
  }

  @Override
  protected void shakeHands(
      BlockingLink wire,
      InetSocketAddress target,
      Optional<ProxyCredentials> login,
      Deadline deadline)
      throws IOException {
    // RFC 1929 gives each of the two fields 1 to 255 bytes.
    Optional<ProxyCredentials> usable =
        login.filter(given -> !given.user().isEmpty() && !given.password().isEmpty());
    byte[] methods = usable.isPresent() ? new byte[] {ANONYMOUS, PASSWORD} : new byte[] {ANONYMOUS};
    wire.write(message(VERSION).put((byte) methods.length).put(methods).flip(), deadline);
    byte method = readAnswer(wire, deadline);
    if (method == PASSWORD && usable.isPresent()) {
      logIn(wire, usable.get(), deadline);
    } else if (method != ANONYMOUS) {
      String empty = login.isPresent() ? " (SOCKS5 allows no empty user or password)" : "";
      throw new ConfigException(
          usable.isEmpty()
              ? "does not serve this host, or " + ADD_LOGIN + empty
              : "does not serve this host, or takes no passwords; ask its administrator for access");
    }
    wire.write(request(target), deadline);
    byte reply = readAnswer(wire, deadline);
    if (reply != SUCCESS) {
      throw new Declined(refusal(reply, Text.hostPort(target)));
    }
    skipBoundAddress(wire, deadline);
  }

  private static void logIn(BlockingLink wire, ProxyCredentials login, Deadline deadline)
      throws IOException {
    ByteBuffer message = message(LOGIN_VERSION);
    putField(message, login.user(), "user");
    putField(message, login.password(), "password");
    wire.write(message.flip(), deadline);
    // The first byte is not checked, since servers differ on which of the two versions it is.
    if (read(wire, 2, deadline).get(1) != SUCCESS) {
      throw new LoginRefused(MEND_LOGIN, true);
    }
  }

  private static ByteBuffer request(InetSocketAddress target) throws Declined {
    ByteBuffer message = message(VERSION).put(CONNECT).put((byte) 0);
    InetAddress address = NoProxyList.literal(target.getHostString()).orElse(null);
    if (address == null) {
      putField(message.put(NAME), target.getHostString(), "host name");
    } else {
      message.put(address instanceof Inet4Address ? IPV4 : IPV6).put(address.getAddress());
    }
    return message.putChar((char) target.getPort()).flip();
  }

  private static void skipBoundAddress(BlockingLink wire, Deadline deadline) throws IOException {
    int addressBytes =
        switch (read(wire, 2, deadline).get(1)) {
          case IPV4 -> 4;
          case IPV6 -> 16;
          case NAME -> Byte.toUnsignedInt(read(wire, 1, deadline).get(0));
          default -> throw notSocks();
        };
    read(wire, addressBytes + Character.BYTES, deadline);
  }

  private static String refusal(byte reply, String target) {
    String failure =
        switch (reply) {
          case 1 -> "general failure";
          case 3 -> "network unreachable";
          case 4 -> "host unknown or unreachable";
          case 5 -> "connection refused";
          case 6 -> "timed out";
          case 7 -> "CONNECT is not supported";
          case 8 -> "that type of address is not supported";
          default -> "reply " + Byte.toUnsignedInt(reply);
        };
    return reply == 2
        ? "has rules against " + target + "; " + ASK_FOR_ACCESS
        : "could not connect to %s (%s); check that the port is open to the proxy"
            .formatted(target, failure);
  }

  private static ByteBuffer message(byte version) {
    return ByteBuffer.allocate(MAX_MESSAGE_BYTES).put(version);
  }

  private static void putField(ByteBuffer message, String text, String what) throws Declined {
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length > MAX_FIELD_BYTES) {
      throw new Declined(
          "cannot take a %s of more than %s bytes; use a shorter one"
              .formatted(what, MAX_FIELD_BYTES));
    }
    message.put((byte) bytes.length).put(bytes);
  }

  /** Reads the version and returns the byte after it. */
  private static byte readAnswer(BlockingLink wire, Deadline deadline) throws IOException {
    ByteBuffer answer = read(wire, 2, deadline);
    if (answer.get(0) != VERSION) {
      throw notSocks();
    }
    return answer.get(1);
  }

  private static ByteBuffer read(BlockingLink wire, int count, Deadline deadline)
      throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(count);
    wire.readFully(bytes, deadline);
    return bytes;
  }

  private static Declined notSocks() {
    return new Declined(
        "does not speak SOCKS5; check the port, and name an HTTP proxy with <http-proxy> or http://");
  }
}
