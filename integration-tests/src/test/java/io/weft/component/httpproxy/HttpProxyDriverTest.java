package io.weft.component.httpproxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.component.ScriptedLink;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.proxy.ProxyCredentials;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpProxyDriverTest {
  private static final Optional<ProxyCredentials> LOGIN =
      Optional.of(new ProxyCredentials("a", "b\r\nc"));

  private static ScriptedLink shakeHands(String host, String answer) throws IOException {
    ScriptedLink proxy = new ScriptedLink(answer.getBytes(ISO_8859_1), Integer.MAX_VALUE);
    InetSocketAddress target = InetSocketAddress.createUnresolved(host, 443);
    try (BlockingLink wire = new BlockingLink(proxy, "the proxy")) {
      new HttpProxyDriver().shakeHands(wire, target, LOGIN, Deadline.NONE);
    }
    return proxy;
  }

  private static void assertRefused(String host, String answer, String reason) {
    String message = assertThrows(IOException.class, () -> shakeHands(host, answer)).getMessage();
    assertTrue(message.contains(reason), message);
  }

  @Test
  void asksWithAHostAndABasicLogin() throws IOException {
    byte[] request = shakeHands("::1", "HTTP/1.1 200 OK\r\n\r\n").written();

    assertEquals(
        "CONNECT [::1]:443 HTTP/1.1\r\nHost: [::1]:443\r\nProxy-Authorization: Basic YTpiDQpj\r\n\r\n",
        new String(request, ISO_8859_1));
  }

  @Property(seed = "1", tries = 200)
  void leavesWhatFollowsTheHead(
      @ForAll @IntRange(min = 200, max = 299) int status,
      @ForAll @IntRange(max = 3) int headers,
      @ForAll boolean interim,
      @ForAll boolean bareLineFeeds,
      @ForAll byte[] tunnel)
      throws IOException {
    String head =
        (interim ? "HTTP/1.1 100 Continue\n\n" : "")
            + ("HTTP/1.0 " + status + "\n" + "Content-Length: 5\n".repeat(headers) + "\n");
    String answer =
        (bareLineFeeds ? head : head.replace("\n", "\r\n")) + new String(tunnel, ISO_8859_1);

    assertEquals(tunnel.length, shakeHands("b", answer).unread());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SSH-2.0-OpenSSH                                          | does not speak HTTP/1
          ~~                                                       | does not speak HTTP/1
          HTTP/1.1 2000 OK~~                                       | does not speak HTTP/1
          HTTP/1.1 200 OK~                                         | closed by the other end
          HTTP/1.1 403 No\033[2J~~                                 | "403 No?[2J": it has rules against b:443
          HTTP/1.1 503 Down~~                                      | could not connect to b:443
          HTTP/1.1 407 X~Proxy-Authenticate: NTLM,~ Basic realm=a~~ | refused the user or the password
          HTTP/1.1 407 X~Proxy-Authenticate:~ ~\tNegotiate~~       | only Negotiate logins
          HTTP/1.1 407 X~Proxy-Authenticate: Digest realm="a\\", Basic b"~~ | only Digest logins
          HTTP/1.1 302 Found~~                                     | opened no tunnel to b:443
          HTTP/1.1 407 X~Proxy-Authenticate: NTLM, basic realm=a~~ | refused the user or the password
          HTTP/1.1 407 X~proxy-authenticate: Digest realm="a, Basic b", qop=auth~Proxy-Authenticate: NTLM~~ | only Digest or NTLM logins
          """)
  void saysWhyThereIsNoTunnel(String answer, String reason) {
    assertRefused("b", answer.replace("~", "\r\n"), reason);
  }

  @Test
  void anEndlessAnswerIsCutOff() {
    assertRefused(
        "b",
        "HTTP/1.1 200 OK\r\n" + "x".repeat(ConnectResponse.MAX_BYTES),
        "more than 32768 bytes");
    assertRefused("b", "HTTP/1.1 100 Go on\r\n\r\n".repeat(2000), "more than 32768 bytes");
  }

  @Test
  void aHostNameCannotAddHeaders() {
    assertRefused("b\r\nX: y", "", "cannot be asked for \"[b??X: y]:443\"");
  }
}
