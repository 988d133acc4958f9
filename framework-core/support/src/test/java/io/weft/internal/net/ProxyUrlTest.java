package io.weft.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.internal.text.Text;
import java.net.URLEncoder;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyUrlTest {
  @ParameterizedTest
  @CsvSource({
    "gateway:3128,                  gateway:3128,  ,     ,       gateway:3128",
    "HTTP://gateway:3128/,          gateway:3128,  ,     ,       HTTP://gateway:3128/",
    "http://gateway,                gateway:80,    ,     ,       http://gateway",
    "socks5h://[::1],               [::1]:1080,    ,     ,       socks5h://[::1]",
    "me:pw@10.0.0.1:1,              10.0.0.1:1,    me,   pw,     ***@10.0.0.1:1",
    "http://me@gate_way:8,          gate_way:8,    me,   '',     http://***@gate_way:8",
    "http://a%5Cb:p@:/+%@gateway:8, gateway:8,     a\\b, p@:/+%, http://***@gateway:8"
  })
  void readsWhatPeopleWrite(
      String text, String address, String user, String password, String shown) {
    ProxyUrl url = ProxyUrl.parse(text).orElseThrow();

    assertEquals(address, Text.hostPort(url.address()));
    assertEquals(Optional.ofNullable(user), url.user());
    assertEquals(user == null ? "" : password, url.password());
    assertEquals(shown, ProxyUrl.mask(text));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "gateway", "gateway:0", "gateway:65536", "::1:80", "a b:1", "h:1/pac", ":1"})
  void refusesTheRest(String text) {
    assertEquals(Optional.empty(), ProxyUrl.parse(text));
  }

  @Property(seed = "1", tries = 200)
  void anyPasswordSurvivesEscaping(@ForAll @StringLength(max = 60) String password) {
    String escaped = URLEncoder.encode(password, UTF_8).replace("+", "%20");

    ProxyUrl url = ProxyUrl.parse("me:" + escaped + "@gateway:1").orElseThrow();

    assertEquals(password, url.password());
  }

  @Property(seed = "2", tries = 500)
  void noMistakeRevealsAPassword(
      @ForAll @Chars({'a', '1', ':', '/', '@', '%', ' '}) @StringLength(max = 6) String before,
      @ForAll @Chars({'a', '1', ':', '/', '@', '[', '\n'}) @StringLength(max = 6) String after) {
    String text = before + "me:hunter2" + after;

    for (String written : new String[] {text, text + "@gateway:1"}) {
      assertFalse((ProxyUrl.mask(written) + ProxyUrl.parse(written)).contains("hunter2"), written);
    }
  }
}
