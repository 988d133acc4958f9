package io.weft.fuzz;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.forward.SocksProbe;
import io.weft.internal.net.NoProxyList;
import io.weft.internal.net.ProxyUrl;
import io.weft.support.proxy.ProxyDriver;
import io.weft.support.proxy.ProxyProbe;
import java.net.InetSocketAddress;
import java.util.List;

/** What proxies answer, what callers ask of {@code weft proxy}, and how a proxy is named. */
final class ProxyParsers {
  private static final InetSocketAddress DESTINATION =
      InetSocketAddress.createUnresolved("127.0.0.1", 7400);

  private ProxyParsers() {}

  static List<Parser> all() {
    return List.of(
        client("socks", "socks.SocksDriver", "\5\2\1\0\5\0\0\3\4gate\0\1"),
        client(
            "http",
            "httpproxy.HttpProxyDriver",
            "HTTP/1.1 100 On\r\n\r\nHTTP/1.1 200 OK\r\nProxy-Authenticate: Basic realm=\"a\", NTLM\r\n\r\n"),
        new Parser("caller", Parser.bytes("\5\1\0\5\1\0\3\13a.lyon.weft\0P"), SocksProbe::read),
        Parser.ofText(
            "url",
            "socks5://me:p%40ss@[::1]:1080/",
            text -> assertTrue(ProxyUrl.parse(text).isEmpty() || !ProxyUrl.mask(text).isEmpty())),
        Parser.ofText(
            "direct",
            ".example.org,10.0.0.0/8 [::1]:80",
            text -> {
              NoProxyList list = new NoProxyList(text + " localhost 127.0.0.1");
              assertTrue(list.contains(DESTINATION));
              assertTrue(list.contains(InetSocketAddress.createUnresolved("localhost", 80)));
            }));
  }

  private static Parser client(String name, String type, String seed) {
    ProxyDriver driver = (ProxyDriver) Hidden.component(type);
    return new Parser(
        name, Parser.bytes(seed), input -> ProxyProbe.read(driver, DESTINATION, input));
  }
}
