package io.weft.component.httpproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.proxy.ProxyCredentials;
import io.weft.support.proxy.ProxyDriver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** The client's side of CONNECT (RFC 9110), with Basic passwords (RFC 7617). */
final class HttpProxyDriver extends ProxyDriver {
  HttpProxyDriver() {
    super("http-proxy", "HTTP", "http");
  }

  @Override
  protected void shakeHands(
      BlockingLink wire,
      InetSocketAddress target,
      Optional<ProxyCredentials> login,
      Deadline deadline)
      throws IOException {
    String authority = Text.hostPort(target);
    wire.write(ByteBuffer.wrap(request(authority, login).getBytes(UTF_8)), deadline);
    ConnectResponse answer = ConnectResponse.read(wire, deadline);
    if (answer.status() / 100 != 2) {
      throw refusal(answer, authority, login.isPresent());
    }
  }

  private static String request(String authority, Optional<ProxyCredentials> login)
      throws IOException {
    if (!authority.matches("[\\w.:%\\[\\]-]+")) {
      throw new Declined(
          "cannot be asked for \"" + Text.printable(authority) + "\"; use a host name or address");
    }
    String head = "CONNECT " + authority + " HTTP/1.1\r\nHost: " + authority + "\r\n";
    if (login.isPresent()) {
      if (login.get().user().contains(":")) {
        throw new ConfigException("cannot take a user with a colon in a Basic login; correct it");
      }
      byte[] pair = (login.get().user() + ":" + login.get().password()).getBytes(UTF_8);
      head += "Proxy-Authorization: Basic " + Base64.getEncoder().encodeToString(pair) + "\r\n";
    }
    return head + "\r\n";
  }

  private static IOException refusal(ConnectResponse answer, String target, boolean loggedIn) {
    String said = "answered \"" + answer.summary() + "\": it ";
    return switch (answer.status()) {
      // tinyproxy answers a wrong password with 401.
      case 401, 407 -> {
        String problem = said + loginProblem(answer.challenges(), loggedIn);
        yield loggedIn ? new LoginRefused(problem, false) : new ConfigException(problem);
      }
      case 403, 405 ->
          new Declined(
              said + "has rules against " + target + "; " + ASK_FOR_ACCESS + ", often 443");
      case 500, 502, 503, 504 ->
          new Declined(
              said
                  + "could not connect to "
                  + target
                  + "; check that the port is open to the proxy");
      default ->
          new Declined(
              said + "opened no tunnel to " + target + "; check that it is a proxy for CONNECT");
    };
  }

  private static String loginProblem(List<String> challenges, boolean loggedIn) {
    if (!challenges.isEmpty() && challenges.stream().noneMatch("Basic"::equalsIgnoreCase)) {
      return "takes only %s logins, and Weft has only Basic; go through a local proxy that has those"
          .formatted(Text.printable(String.join(" or ", challenges)));
    }
    return loggedIn ? MEND_LOGIN : ADD_LOGIN;
  }
}
